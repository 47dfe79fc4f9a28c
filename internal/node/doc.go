// Package node assembles one running seatgrid process from the other packages, and starts and stops
// its background work.
//
// [Start] returns a [Node], which is a member of a cluster. [StartScratch] returns a [Scratch], which
// serves the grid as it stood at a past moment, alone and read-only. Both embed a server (server.go): the
// database connections, the grid, the API keys and HTTP.
//
// # Background work
//
// A node's goroutines are in three groups, which [Node.Drain] stops in this order:
//
//  1. Cluster tasks are done by one node on behalf of all: the listener of each source, the seat
//     allocator, opening new days and the periodic verify. Every node runs them, and a lock in Postgres
//     decides which one acts. They stop first, so that another node takes over while this one still answers.
//  2. Watch tasks feed the open watch streams, which must end before HTTP can shut down.
//  3. Local tasks keep this node current: its copies, timetable, keys, settings and clocks.
//
// A chore is a task that repeats at an interval; see [pace.Chore].
//
// # Clocks
//
// A node has two clocks, for two questions.
//
//   - The time of day (package clock, time_of_day.go) answers "how old is this?". It stamps positions
//     and ends holds. It is always the real time, and is kept within seconds of Postgres's.
//   - The railway clock (railway_clock.go) answers "which trains have left, and which days are on
//     sale?". In a rehearsal, started with --now, it shows another date. The nodes vote on it every
//     second (railway_clock_vote.go), and one that is a minute off refuses requests.
//
// # The other files
//
//   - config.go, cleartext.go, ports.go: flags, and checks on addresses.
//   - node.go, tasks.go: starting and stopping.
//   - join.go, settings.go, keys.go: finding the other nodes, and sharing flags and API keys with them.
//   - booking.go, notices.go: connecting the booking service to the grid and to the other nodes.
//   - verify.go, status.go, bad_rows.go, metrics.go: what operators ask of a node.
package node
