// Package listener follows one source's logical replication stream. It turns the stream into the
// batches of package cdc, hands them to the nodes that ask, and writes them to the source's journal.
// It also stores snapshots of the source's tables as checkpoints.
//
// Every node runs a [Listener] for every source, but only the one that holds the source's lease
// streams. Nodes pull from that one with [Listener.Since], and read the journal when they cannot.
//
//	Postgres → replication.Conn → decoder → feed ─→ Since (any node)
//	    ↑                                     └───→ journal
//	    └── acknowledged once it is in the journal and on the synchronous standbys
//
// A term is the time for which a listener holds the lease. In each term it:
//
//  1. commits a mark five times a second, which keeps the lease and moves the stream on;
//  2. checks the server's settings and the publication;
//  3. continues from the journal's head if that is safe, or else takes a snapshot and starts the
//     journal afresh;
//  4. streams until something fails.
//
// The files are:
//
//   - listener.go: the lease, the fencing of a former listener, and steps 1 and 2.
//   - resume.go: step 3.
//   - stream.go: the loops of step 4.
//   - decoder.go and rows.go: from pgoutput's messages and rows to positions and changes.
//   - feed.go: the latest batches, in memory.
//   - snapshot.go and partitioner.go: from the tables to a checkpoint's chunks.
//   - clocks.go: what happens when a clock is wrong.
package listener
