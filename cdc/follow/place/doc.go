// Package place turns one row of a mapping's query into a ticket on a run, or says why it cannot. It calls no
// database: the result depends only on the row, the timetable and the sale window.
//
// Make a [Placer] with [New], and give it each row. It never guesses: a row that could mean two rides or two
// seats is a [Problem], which names the runs whose counts it may affect.
//
//   - row.go has the layout of a row, and reads its values from Postgres's text format.
//   - placer.go has the steps of placing a row, and their outcomes. Read this first.
//   - ride.go finds the run and the two stops, with the indexes of names in names.go.
//   - seat.go finds the seat, and label.go reads printed labels.
package place
