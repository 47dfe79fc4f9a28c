// Package postgres runs a private, throwaway Postgres server for the demo, the benchmarks and the tests.
//
// Start creates a server in a temporary folder, and Server.Stop removes it. The server also goes
// away if this process is killed. Tests get theirs through internal/testkit/pgtest.
//
//   - server.go starts, halts and resumes a server.
//   - binaries.go finds the Postgres programs, and the user to run them as.
//   - backup.go and clock.go let a test restore a backup, promote a standby or step the server's clock.
package postgres
