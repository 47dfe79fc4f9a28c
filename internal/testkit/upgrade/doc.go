// Package upgrade checks that today's seatgrid opens what earlier releases stored. It holds only tests.
//
// Each folder of testdata/releases has a dump of two sources that one release wrote, and a record of
// what that release answered. The test restores the dumps, migrates them and asks again. It uses only
// commands, the HTTP API and the documented tables, so it depends on nothing that a user could not.
//
// A release's folder never changes. To add one, name the release and its binary:
//
//	SEATGRID_RELEASE=1.1 SEATGRID_RELEASE_BINARY=/path/to/seatgrid go test -run TestRecordRelease ./internal/testkit/upgrade
package upgrade
