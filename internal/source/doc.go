// Package source talks to the ticket databases, which the rest of seatgrid calls sources. It owns their
// connections, their schema, and the checks on their ticket rows.
//
// [Migrate] creates or upgrades the schema and numbers the sources. [Open] then returns a [Cluster],
// which has one [DB] for each source. Other packages run their own SQL on a DB: state keeps the
// cluster's journal and registry there, importer the timetable and its runs, and gate and booking the
// tickets and orders.
//
// A statement can run in three ways:
//
//   - On DB.Pool, under the database's own timeouts. This is the usual way.
//   - Through [DB.ExecReplicated] and its relatives, if a user will rely on the result, which must
//     therefore survive a failover.
//   - On a connection from [DB.Connect], which has no timeouts, for long jobs and session locks.
//
// The files:
//
//   - cluster.go, db.go: opening the sources, and what every user of one needs.
//   - dial.go, cleartext.go, session.go: how connections are configured.
//   - identity.go: which cluster and source a database says that it is.
//   - migrate.go, migrations/, mend.sql: the schema. mend.sql restores triggers, constraints and the
//     publication, and can be run at any time.
//   - capture.go, slot.go, snapshot.go: the publication, the replication slot and exported snapshots.
//   - mark.go, barrier.go, clocks.go: finding the position in the change stream that means "now".
//   - replicated.go: waiting for synchronous standbys.
//   - lock.go: advisory locks.
//   - bad_tickets.go, misplaced.go, seat_rule.go: finding and repairing rows that got past the constraints.
package source
