// Package state stores what a cluster records about itself, as opposed to the railway's tickets. It
// lives in the ticket databases, so that a cluster needs no other storage.
//
// A [Journal] is the state of one source's change stream:
//
//   - journal.go: the batches of changes, in order of position. Nodes follow them, and replay reads them.
//   - checkpoint.go: full copies of the source at one position, from which a replay or a new node starts.
//   - listener.go: the [Lease] that makes one node the source's listener, and so the journal's only writer.
//   - journal_rewrite.go: correcting the journal's times after a clock was wrong.
//
// The [Registry] is the state of the whole cluster, most of it in the first source:
//
//   - nodes.go: the running nodes and their addresses.
//   - grid_claim.go: which group of nodes is using these databases.
//   - settings.go: the flags that all nodes share.
//   - keys.go: API keys.
//   - mapping.go: the mapping of the railway's own databases, and where the cluster has slots in them.
//
// Both are small values that only hold a connection pool. Make one with [JournalOf] or [RegistryOf] and
// keep it. The package stores batches and chunks as bytes; package cdc knows their format.
package state
