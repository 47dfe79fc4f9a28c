// Package follow keeps the tickets of a railway's own databases in seatgrid's sources, where the listener finds them
// like any others. It only reads those databases. docs/architecture.md explains the design.
//
// Every node runs a [Service], and for each followed database one node wins a term as its follower. That node takes
// the keys of changed rows from the database's stream, reads their tickets with the mapping's query, places them and
// writes them. Package upstream is its access to the railway's side, and package mirror to seatgrid's.
//
//   - service.go watches the stored mapping, and election.go competes for each of its databases.
//   - term.go decides whether to go on from the slot or to load everything. Read it first, and then round.go.
//   - plan.go binds a mapping to one database, and rows.go reads and places the tickets that some changes affect.
//   - scan.go reads every row and compares it with the mirror. Loads, reloads and verify.go all use it.
//   - session.go runs the stream, round.go turns it into writes, and upkeep.go does the slower work beside them.
package follow
