// Package webhook posts order events to the operator's receiver.
//
// The commit that changes an order's status also puts an event into the source's outbox. A [Sender]
// posts each event, signed, and deletes it once the receiver has answered with a success. So an event
// may arrive twice or out of order, and is lost only if the receiver refuses it for three days.
//
//   - sender.go: emptying an outbox.
//   - receiver.go: the address, its checks, and one signed request.
//   - event.go: the body of a request.
package webhook
