// Package limit decides which requests a node takes on.
//
// # Rates
//
// A [Limiter] holds API keys, passengers and client addresses to their [Rates] across the whole
// cluster. Each node decides from memory, and the nodes tell one another what has been spent: pass
// what [Limiter.TakeUnsent] returns to [Limiter.ApplyRemote] on every other node. Whatever slips
// through between two exchanges is made up for by a longer wait.
//
// rates.go has the limits and whom they apply to, and limiter.go has the algorithm.
//
// # Admission
//
// [Admission] keeps one node working when it is asked for more than it can do. A request gets a [Pass]
// for its [Class], and three things bound it:
//
//   - The number of requests of that class in flight (class.go and admission.go).
//   - The processor. Less urgent classes wait in queues that move only when the node has nothing else
//     to run (scheduler.go and poll.go). The change stream and the leases never come here, so they go first.
//   - Memory. Large bodies and replies count against a budget. When that is full, the callers that have
//     been slowest to send or read lose their connections (budget.go).
//
// A request that is refused gets an [OverloadError], and is counted in shed.go.
package limit
