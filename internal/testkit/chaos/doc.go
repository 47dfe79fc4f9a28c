// Package chaos breaks a cluster of real processes under writes and reads, and checks every reply
// against what the writers know they did. Buyers order across sources meanwhile, and afterwards no
// seat may be sold twice or still held. A second test does the same to a cluster that follows a
// railway's own databases, and to those databases. The package holds only tests.
//
// SEATGRID_CHAOS_FAULTS sets the number of faults and SEATGRID_CHAOS_SEED their order, and
// SEATGRID_CHAOS_KINDS keeps the kinds whose names match a regular expression:
//
//	SEATGRID_CHAOS_FAULTS=200 go test -v -timeout 30m -run TestChaos ./internal/testkit/chaos
//
// Splits between nodes need Linux, root, iproute2 and nftables. The test then runs in network
// namespaces of its own, which have no link to the machine's network. Clock steps need libfaketime.
package chaos
