// Package webhook posts events about orders and tickets to the operator's receiver.
//
// The commit that changes an order's status, or a ticket, also puts an event into the source's outbox. A [Sender]
// posts each event, signed, and deletes it once the receiver has answered with a success. So an event
// may arrive twice or out of order, and is lost only if the receiver refuses it for three days.
//
// A change to a run only marks the run. The Sender then works out which of its tickets have news.
//
//   - sender.go, outbox.go: emptying the outboxes.
//   - run_news.go: what a run's passengers have yet to be told.
//   - receiver.go: the address, its checks, and one signed request.
//   - event.go: the body of a request.
package webhook
