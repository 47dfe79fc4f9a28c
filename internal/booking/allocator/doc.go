// Package allocator gives seats to queued orders. Every node runs a [Candidate], which runs a
// sourceAllocator for each source whose lease it holds. That reads the source's pending orders into a
// queue for each run, has package decide decide them in batches, and writes each batch in one commit. It
// also does the source's timed work: it expires holds, settles orders of several legs, and sends webhooks.
//
// # Invariants
//
//   - Postgres holds the truth. Queues and remembered seats are caches, which are read afresh after any
//     doubt, so an allocator may die at any moment.
//   - A run's orders are decided in the order of their appends, but for those that wait for seats. A run is
//     in at most one batch at a time.
//   - A batch commits whole or not at all. It fails if the epoch or the timetable's version is not the
//     source's, or if an order has left the status in which it was read.
//   - No seat is sold twice, whatever the allocator believes, because a constraint in Postgres refuses it.
//     The batch is then decided again from fresh tickets.
//   - No passenger gets two rides at once as long as the sources answer, wherever their allocators run (see
//     decide.Claims and shared_claims.go). A batch commits only while its claim stands.
//   - A source needs no other to elect its allocator, to sell, or to end the hold of an order of one leg.
//   - An order whose tickets the database refuses is rejected alone. One that only locked seats could
//     satisfy waits for their transaction, and the orders behind it go ahead.
//   - Once an epoch has fenced a source, no batch of an earlier epoch commits there (see [Candidate]).
//
// # The life of an order
//
//	any node     appends the order as queued, and tells the other nodes
//	queues       fetches it into its run's queue, and puts the front of that queue into a batch
//	batch        reads the run's tickets if need be, claims the passengers, and reads their tickets
//	batch        decides, and writes statuses, tickets and webhook events in one commit
//	batch        releases the passengers, and tells the nodes whose callers wait for the order
//	queues       drops the decided orders, and schedules the run again if it has more
//
// # Files
//
//   - candidate.go, election.go: the leases, and fencing.
//   - source_allocator.go: the goroutines of one source.
//   - queues.go, run_queue.go: the pending orders, and which of them go into the next batch.
//   - batch.go: the reads and the write around one decision.
//   - failed_batch.go: finding the locked seats, or the refused order, that made a write fail.
//   - shared_claims.go: keeping a passenger from the batches of other sources.
//   - passenger_tickets.go: reading passengers' tickets from the grid, also while a source is down.
//   - settler.go: finding the orders of several legs that need settling.
package allocator
