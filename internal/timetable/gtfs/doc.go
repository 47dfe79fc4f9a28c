// Package gtfs reads a GTFS zip or folder into a [timetable.Feed], and checks it. Call [Read] or [ReadFS].
//
// It accepts files as spreadsheets save them, with any common separator, title rows or a byte order mark. A few
// bad trips or values are skipped and listed. Otherwise one error names the file and line of every mistake.
//
//   - feed.go has the limits and the order of the files, and find.go locates them.
//   - table.go reads the rows of one file, and values.go the values of one row.
//   - stations.go, calendars.go, routes.go, trips.go and transfers.go interpret the files.
//   - faults.go collects the mistakes, and decides whether they refuse the feed.
//   - interpolate.go fills in the distances and times that a feed leaves out.
package gtfs
