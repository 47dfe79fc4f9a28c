// Package control changes single runs: it cancels and reinstates them, delays them, skips their stops,
// closes their seats and swaps their consists.
//
// Everything is written to the run's row in Postgres, and reaches the nodes through the change stream.
// What an operator says and what a realtime feed says go into different columns, so that neither
// overwrites the other. Package running decides between them.
//
// [Change] applies an operator's [Patch], and [WriteFeed] stores a feed's updates in bulk. [Log] reads back
// who changed what and why, and whom staff let through a gate.
package control
