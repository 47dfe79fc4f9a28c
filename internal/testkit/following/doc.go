// Package following runs a cluster beside the made-up application of internal/demo/legacy, in both
// its shapes, and compares the answers with the application's own tables. It holds only tests.
//
// SEATGRID_FOLLOW_SEED and SEATGRID_FOLLOW_STEPS vary and lengthen the property test:
//
//	SEATGRID_FOLLOW_SEED=7 SEATGRID_FOLLOW_STEPS=5000 go test ./internal/testkit/following
package following
