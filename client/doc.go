// Package client calls a seatgrid cluster over its HTTP API. It needs only the standard library.
//
// Make one Client with New and share it. It has a method for each call of the API, and does two
// things beyond sending them:
//
//   - It moves to another node when one fails. Every try of a write has the same idempotency key, so
//     the write happens once.
//   - It reads its own writes. A write's reply has a position in the change stream, and the client's
//     later reads wait until the grid has reached that position.
//
// A refusal is a *Problem, and no reply at all is an *UnreachableError.
//
// The methods are in availability.go, timetable.go, watch.go, gates.go, orders.go, operator.go and inspect.go.
// types.go names the requests and replies, whose fields are documented in package api/wire.
// request.go sends one try of a call, retry.go repeats it, nodes.go chooses the node, freshness.go
// remembers the writes, and cleartext.go keeps an API key off public networks without TLS.
package client
