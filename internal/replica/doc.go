// Package replica keeps one node's copies of each source up to date. A copy is one source's share of
// one partition: its runs (package compute) and its passengers' tickets (package index). Package grid
// holds the copies and answers queries from them. This package is what changes them.
//
// [NewSet] makes a [Replica] for each source, and [Replica.Keep] runs its two loops:
//
//   - The follower asks the source's listener for the next batch, or reads the journal if it cannot,
//     and applies the batch to every copy that stands in it.
//   - The loader fetches the partitions that this node owns and lacks, from another node or else from
//     a checkpoint and the journal. It also drops the copies that have moved, and the rides that are over.
//
// The copies of one source need not stand at the same position, because each is loaded at its own
// time. The follower always asks for what follows the oldest, so they soon meet. A copy that the
// stream does not continue is marked as detached, and the loader replaces it. The overview of package
// cdc explains how that is noticed.
//
// The files are:
//
//   - replica.go: the types, and the wiring.
//   - follow.go, pull.go and freshness.go: the follower, its call to the listener, and the proof of AsOf.
//   - advance.go and apply.go: which copies take a transaction, and what a change does to one.
//   - load.go and sweep.go: the loader.
//   - verify.go and verify_rows.go: `seatgrid verify` and `cdc replay`, on the node that is asked.
//   - rebuild.go: each node's part in those.
//   - survey.go and expected_runs.go: what the copies know of bad rows.
//   - scratch.go: copies that stand at a past position.
package replica
