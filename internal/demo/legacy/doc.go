// Package legacy is a made-up ticket application that knows nothing of seatgrid. It stands for a
// railway's own databases in `seatgrid demo --follow`, the benchmarks and the tests.
//
// It comes in two shapes. Each has a folder with its schema, the SQL that its owner runs for
// seatgrid, and its mapping. docs/following.md prints the same files.
//
//   - Sharded (sharded.go) keeps orders and items in 16 pairs of tables in each database.
//   - Partitioned (partitioned.go) keeps one partitioned table with encrypted documents.
//
// Install (app.go) creates the tables, and App.Mapping returns the mapping that follows them.
// App.FollowFrom (follow.go) stores that mapping in a cluster.
// App.Fill (fill.go) sells many tickets at once, and a Seller (seller.go) makes one seeded change
// after another (amend.go). Both choose seats from the inventory in inventory.go, and Run (run.go)
// keeps several sellers at a given rate. App.Remaining (count.go)
// counts free seats from the tables alone, for tests to compare seatgrid's answers with.
package legacy
