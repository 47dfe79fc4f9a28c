package listener

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
)

func TestRetimingKeepsTheOrderAcrossFreshStarts(t *testing.T) {
	const now, future = 100, 9000
	// The database was restored twice while the journal stood in the future, so LSNs fall twice.
	positions := []rail.Position{
		{Time: 50, LSN: 500}, {Time: future, LSN: 600, Part: 1}, {Time: future, LSN: 700},
		{Time: future + 1, LSN: 300}, {Time: future + 5, LSN: 400},
		{Time: future + 6, LSN: 200},
	}
	retiming := retimingTo(now, []state.Checkpoint{
		{Position: positions[0], Base: true}, {Position: positions[2]},
		{Position: positions[3], Base: true}, {Position: positions[5], Base: true},
	})
	var times []int64
	for i, p := range positions {
		positions[i] = retiming.Position(p)
		times = append(times, positions[i].Time)
	}
	require.Equal(t, []int64{50, now, now, now + 1, now + 1, now + 2}, times)
	require.True(t, slices.IsSortedFunc(positions, rail.Position.Compare))
}
