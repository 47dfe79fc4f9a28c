// Package gate decides who may pass a station's gates, and who may collect a ticket.
//
// Make one [Service] for a node, and call [Service.Check] for a gate or [Service.Collect] for a pickup.
// Both find the passenger's tickets in the grid's ID index, which is fast but may be a little behind.
// Only a write to the ticket's source (its Postgres database) lets anyone through, so of two gates
// that race for one ticket exactly one opens. Most refusals are given from memory. The exception is
// [Service.CheckProvisionally], which lets the nodes stand in for a source that is down.
//
// A ticket's status moves one way, and each step happens once:
//
//	paid → collected → entered → exited
//	  └──────────────────↑  (collecting is optional)
//
// The files are:
//
//   - service.go: the Service, and what its two calls share.
//   - check.go and collect.go: the two calls.
//   - rules.go: which ticket opens a gate, and why none does. It needs no database.
//   - routes.go: which tickets connect inside a station. It needs no database either.
//   - connections.go: entering on one ticket and exiting on another.
//   - rereads.go: a document that is read twice by a gate that sends no idempotency key.
//   - provisional.go: a check that may do without a source. outages.go writes its marks once the source is back.
//   - refunded.go: finding the refund that explains a refusal.
//   - steps_sql.go and connections_sql.go: the SQL.
package gate
