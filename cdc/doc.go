// Package cdc defines the changes that flow from a ticket database (a source) to the nodes' copies,
// and reads them back from where they are stored. CDC stands for change data capture.
//
// A [Change] is one row's change. A [Batch] is a run of whole transactions. Package cdc/listener
// makes batches from Postgres's replication stream and appends them to the journal, which is a table
// in the same source. It also stores checkpoints, which hold the tables as they stood at one
// position. To build a copy, apply a checkpoint ([ReadCheckpoint]) and then the journal from the
// checkpoint's position ([ReadJournal]). To look at changes, use [Walk] for one source and [Tail]
// for all of them.
//
// # Positions and the chain
//
// A [rail.Position] names a point in one source's stream. It is a time and an LSN, and positions
// are ordered by time first. Every batch names the position before it and the position of each
// transaction in it, so the batches form a chain. These invariants hold:
//
//  1. Positions rise strictly along a journal, even where a restored database uses its LSNs again.
//     When the journal has to start afresh, its first position has a later time than its last head.
//  2. No transaction is left out of the chain. One that changes nothing, such as the listener's
//     heartbeat, still has its position there.
//  3. A fresh start begins with an empty batch at its checkpoint's position. Nothing leads up to
//     that position, and the stretch before it is called a gap.
//  4. A reader applies a transaction only if it stands at the position just before it. It skips
//     what it has passed already, so batches may overlap or be repeated.
//  5. If the chain goes past a reader's position without naming it, the reader has missed changes or
//     belongs to another history. It must drop what it has built, and start from a checkpoint.
//
// The last rule is the only check that is needed for a change of listener, a lost slot, a promoted
// standby and a restored backup. In this example a position is written as time/LSN:
//
//	A copy stands at 10/100.
//	Batch 10/100 → 11/140 → 12/180 arrives. The copy applies both, and stands at 12/180.
//	Batch 11/140 → 12/180 → 13/220 arrives. The copy skips 12/180, and applies 13/220.
//	The database is restored from a backup that ends at LSN 150.
//	The listener takes a snapshot, and starts the journal afresh at 20/160.
//	Batch 20/160 → 21/220 arrives. It has the copy's LSN, but not the copy's position, 13/220.
//	The copy is dropped, and loaded again from the checkpoint at 20/160.
//
// A transaction of more than 500,000 changes is split into parts. Each part has a position, whose
// Part counts from 1, and the last has the transaction's own position, whose Part is zero. A copy
// must not answer while it stands at a part.
//
// # Files
//
//   - change.go and change_encoding.go: a change, and its bytes.
//   - batch.go, checkpoint.go and record.go: the two stored records, and the envelope that they share.
//   - journal.go: reading one journal in order.
//   - moment.go and ranges.go: times that users give, and whether the journals still hold them.
//   - tail.go and tail_reader.go: reading all the journals as one.
//   - retention.go: deleting what is too old.
//
// Users' databases hold these bytes, so every release must go on reading format 1. format_test.go
// has an annotated example of each record.
package cdc
