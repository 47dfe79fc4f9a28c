// Package importer stores the versions of a cluster's timetable, and keeps the rows of seatgrid.runs in
// every source in line with the newest. A run is one trip on one date, and tickets can be sold only for
// a run that has a row.
//
// Make an [Importer] with [New]. [Importer.Import] stores a feed as the next version, and
// [Importer.Replan] does so for a new plan. Nodes poll [Importer.Catalog] for the current version, and call
// [Importer.Roll] to put new days on sale as time passes.
//
// Imports run while tickets are being sold, and keep three promises:
//
//   - A run keeps its id, even if the feed renames its trip.
//   - A run that has tickets keeps its source. While it has passengers it also keeps its stops and seats,
//     unless the caller asks for a change ([Importer.Reseating], [Importer.SwapConsist]).
//   - No run is ever on sale in two sources at once.
//
// The files:
//
//   - catalog.go: reading stored versions.
//   - import.go, today.go, summary.go: starting an import, choosing its window, and its result.
//   - restore.go, changes.go: going back to an earlier version, and dry runs.
//   - attempt.go: the steps of an import, in order. Read this first.
//   - identify.go, keep_sold.go, source_change.go, rename.go: those steps in detail.
//   - reshape_sold.go, swap.go: changing runs that have tickets, in an import or one at a time.
//   - runs.go, shapes.go: the SQL that writes one source's runs.
//   - roll.go: moving the window, and finishing an interrupted import.
//   - check_runs.go: comparing the rows with the timetable, for verify.
package importer
