// Command bench measures seatgrid. docs/performance.md has the method and the figures.
//
// A rate means little on a shared machine, so each is measured in alternating rounds beside two
// kinds of yardstick. The ceiling is gin returning a constant body, which is the cost of HTTP
// alone. A peer is another design for the same job, such as ready-made counts in Redis.
//
// The helpers check and must turn an error into a panic that main reports, so that a suite reads as
// a list of steps. Clean-ups that were registered with bench.cleanup still run.
//
// The suites:
//
//   - query.go: availability, and its cost on more nodes. counts.go has its peers.
//   - cdc.go and visible.go: catching up on changes, and the time from commit to answer.
//   - selling.go: the allocator. sellers.go has its baseline, orders.go sends orders through HTTP,
//     and seating.go judges the choice of seats.
//   - follow.go: following a railway's own databases. follow_stream.go has the figures of their stream.
//   - failover.go, start.go, lookup.go, calls.go, watch.go, realtime.go and overload.go: the suites of those names.
//
// What they share:
//
//   - railway.go fills databases, and cluster.go runs nodes on them.
//   - peer.go runs a ceiling or a peer in a process of its own.
//   - load.go sends requests, and rounds.go alternates the contenders and prints the figures.
package main
