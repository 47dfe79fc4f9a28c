// Package orderdb is the SQL of selling. A [Store] reads and writes the orders of one source. Steps that
// must be atomic are SQL functions, which the source's migrations define.
//
// An order of one leg is one row of seatgrid.orders. An order of several legs, or a change, is a head,
// which callers see, and a part for each leg, which lives in the source of that leg's run. A row's
// status only moves forward:
//
//	queued      → held, waitlisted, rejected or cancelled
//	waitlisted  → held, rejected, cancelled or expired
//	held        → paid, cancelled or expired
//
// The head of a change goes from queued straight to paid. Only the repair after a failover takes other steps.
//
// The files are:
//
//   - id.go, types.go: an order's id, statuses, reasons and content.
//   - orders.go: appending, reading and moving orders, which any node does.
//   - fencing.go: the lease and the fence of a source's allocator.
//   - allocator.go: what the allocator reads.
//   - batch.go: the write of a batch, why it can fail, and trial writes that find the cause.
//   - claims.go: how the allocators of different sources see whom the others are seating.
//   - locks.go: waiting for a locked ticket without keeping a connection.
//   - backlog.go: what status says of selling.
//   - tickets.go: single tickets, and sums for reports.
//   - manifest.go: all the tickets of a run.
//   - events.go, ticket_events.go: the outboxes of webhooks.
//   - repair.go: finding and mending the damage of a failover.
package orderdb
