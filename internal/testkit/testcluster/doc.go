// Package testcluster runs real nodes on a real Postgres inside a test's own process.
//
// A package that uses it calls pgtest.Main from its TestMain. A test then calls Start, changes
// tickets with Cluster.Sell or Cluster.Simulate, and compares the nodes with SQL through
// Cluster.RequireAnswers or Cluster.RequireVerified. Everything stops when the test ends.
//
//   - cluster.go starts and stops nodes, sets the railway's clock, and waits for conditions.
//   - calls.go makes HTTP requests, sells tickets and checks answers.
//   - binary.go provides the seatgrid command, for tests that need real processes.
package testcluster
