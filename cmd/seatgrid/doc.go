// Command seatgrid runs and operates a cluster that answers how many seats are left on a railway's trains.
//
// Each command is a struct, whose tagged fields are its flags and whose Run method does the work. Kong
// parses them, and also reads each flag from a SEATGRID_ variable. main.go lists the commands, and most
// have a file of their name. They come in three kinds:
//
//   - Those that open the databases (migrate, import, plan, keys, report, simulate and cdc) embed
//     the databases flag of flags.go.
//   - Those that call a running node (query, lookup, status, ready, verify, and a replay of the live
//     grid) embed the flags of remote.go, and use the Go client as any other program would.
//   - Those that run nodes themselves are serve, demo, and a replay into a scratch grid.
//
// output.go prints tables, JSON and progress. Results go to stdout, and everything else to stderr.
package main
