// Package reseat finds other seats for the tickets of a run whose seats have been closed, or have gone
// with a change of consist.
//
// A caller locks the run, changes it, and calls [Run] in the same transaction. A ticket whose seat is
// still there keeps it. Each other ticket moves to a free seat of its class or, if there is none, becomes
// displaced: it stays valid for a refund or another train, and takes no seat.
//
//   - run.go: the steps of a reseating, in order. Read this first.
//   - plan.go, unnumbered.go: choosing the seats. They do no I/O.
//   - rows.go: the SQL.
//   - followed.go: listing the followed tickets that have lost their seats, which only their railway moves.
package reseat
