// Package pace decides when background work runs, and how often its failures are logged. It knows
// nothing of railways, and imports no other package of seatgrid.
//
//   - sleep.go: [Sleep] waits for a time or for a context to end, and [Chore] repeats a function.
//   - retry.go: [Retry] calls a function again after pauses that grow as its [Backoff] says.
//   - batcher.go: [Batcher] serves many concurrent callers with one query.
//   - failure_log.go: [FailureLog] keeps a failure that repeats from flooding the log.
package pace
