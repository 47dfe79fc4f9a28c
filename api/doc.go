// Package api serves seatgrid over HTTP. A handler decodes a request, calls the package that has the
// rules (compute, index, gate or booking), and encodes the result. openapi.yaml defines the calls.
//
// Make a [Server] with [New], give it each timetable with [Server.Use] and each batch of changes with
// [Server.Applied], keep [Server.Run] running, and serve it with [HTTPServer].
//
// A handler returns an error rather than writing one, and problem.go turns that into a problem
// document. A handler that reads the grid does so inside Server.read, which gives it a timetable and
// the freshness that the caller asked for, and runs it again if the timetable has changed meanwhile.
//
// The files are:
//
//   - server.go, routes.go and settings.go: the server, and what every call goes through.
//   - auth.go, cleartext.go, ratelimit.go, admission.go, unsent_*.go, cache.go and metrics.go: the parts of that.
//   - parameters.go, body.go, read.go, reply.go, send.go and problem.go: what handlers share.
//   - availability.go, batch.go, watch.go, journeys.go and timetable.go: the public reads.
//   - orders*.go, tickets.go and gates.go: selling, pickup and gates.
//   - operator.go and inspect.go: health, status, verify, replay and inspect.
//   - inspect.go: where a run lives in the grid.
//
// Beneath it, package wire has the types of requests and replies, render writes availability answers
// and lookups, limit has the rate limits and admission control, watch wakes open streams, and web is the web page.
package api
