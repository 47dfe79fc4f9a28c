// Package preflight tries a mapping against the railway's databases, and reports whether following can start.
// It only reads, and leaves nothing behind.
//
// [Check] gives a [Report] for each database. Its findings are faults, which would stop the follower or make its
// counts wrong, and warnings. Where the database's owner can mend one, the report has the SQL.
//
//   - check.go has the steps, and report.go their result.
//   - server.go checks the server's settings and the role's right to replicate.
//   - part.go checks one query: the rights that it needs, and the tables that it reads.
//   - sample.go places some of its rows, and plan.go looks for missing indexes.
//   - write_back.go checks the statements that deliver gate marks.
package preflight
