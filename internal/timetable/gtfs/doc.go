// Package gtfs reads a GTFS zip or folder into a [timetable.Feed], and checks it. Call [Read] or [ReadFS].
//
// It accepts files as spreadsheets save them, with any common separator, title rows or a byte order mark. The
// first mistake ends the reading with an error that names its file and line.
//
//   - feed.go has the limits and the order of the files, and find.go locates them.
//   - table.go reads the rows of one file, and values.go the values of one row.
//   - stations.go, calendars.go and trips.go interpret the files.
//   - interpolate.go fills in the distances and times that a feed leaves out.
package gtfs
