// Package booking sells tickets: it admits orders, queues them in Postgres, and sees them through
// payment, cancellation, refund and change. Every node has a [Service], and any of them takes any call.
// One of them at a time is also the allocator, which gives the queued orders their seats.
//
// A new order goes through these steps:
//
//  1. [Service.Submit] validates the request, and returns the earlier order if the request is a retry.
//  2. The precheck refuses it from the grid, without asking Postgres, if it cannot succeed.
//  3. [Service.Place] appends it to its run's queue, in one commit with the orders of other callers.
//  4. The allocator holds seats for it, puts it on the waitlist or rejects it, and tells the other nodes.
//  5. [Service.Pay] or [Service.Cancel] ends the hold, or else it expires.
//
// An order of one leg is one row. An order of several legs, or a change, may span sources, so it is a
// head, which callers see, and a part for each leg, which waits in that run's queue. To settle an order
// is to bring its head and parts into agreement.
//
// The files are:
//
//   - service.go, settings.go, metrics.go, errors.go: the Service and what it is made with.
//   - request.go, precheck.go, admission.go: steps 1 and 2.
//   - duplicates.go, recent_orders.go: finding the order of a retry, mostly without asking Postgres.
//   - intake.go: step 3.
//   - order.go, tickets.go: reading, paying and cancelling orders; refunding and changing tickets.
//   - stranded.go, rebook.go: listing, refunding and rebooking all the tickets of a run.
//   - settle.go, repair.go: settling, in normal work and after a failover has lost rows.
//   - notices.go: what nodes tell each other, so that nobody has to wait for a poll.
//
// The packages below this one are allocator (step 4), decide (its pure core, and the rules of sale),
// seating (which seats a party gets), orderdb (all the SQL), webhook and report.
package booking
