package cdc_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// The names of the Go fields are part of the stored format, so renaming one must fail here.
func TestStoredFormOfAFollowedDatabase(t *testing.T) {
	const content = `{"Name":"north","Trains":["G*","D*"],"LoadedTrains":["G*"],"Complete":{"Time":5,"LSN":6,"Part":0},` +
		`"Edition":{"Version":2,"LastDay":3},"Fault":"down"}`
	stored := cdc.Changes(append(binary.AppendUvarint([]byte{20}, uint64(len(content))), content...))
	want := cdc.Change{Op: cdc.PutFollowed, Followed: rail.FollowedDatabase{
		Name: "north", Trains: []string{"G*", "D*"}, LoadedTrains: []string{"G*"},
		Complete: rail.Position{Time: 5, LSN: 6}, Edition: rail.Edition{Version: 2, LastDay: 3}, Fault: "down",
	}}
	assert.Equal(t, string(stored), string(cdc.Changes(nil).Append(&want)))
	var got cdc.Change
	require.NoError(t, stored.Each(&got, func(*cdc.Change) {}))
	assert.Equal(t, want, got)
	assert.ErrorIs(t, stored[:len(stored)-1].Each(&got, func(*cdc.Change) {}), cdc.ErrDamaged)
}
