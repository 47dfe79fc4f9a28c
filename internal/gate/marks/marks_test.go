package marks_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/gate/marks"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// member is a node whose reach the test decides.
type member struct {
	*marks.Ledger
	address  grid.Address
	reach    grid.Reach
	handlers map[grid.Address]rpc.Handler
}

func (m *member) Handle(_ rpc.Method, handler rpc.Handler) { m.handlers[m.address] = handler }
func (m *member) Address() grid.Address                    { return m.address }
func (m *member) Reach() grid.Reach                        { return m.reach }
func (m *member) Sources() int                             { return 1 }

func (m *member) Call(ctx context.Context, to grid.Address, _ rpc.Method, request []byte) ([]byte, error) {
	if !slices.Contains(m.reach.Answering, to) {
		return nil, errors.New("out of reach")
	}
	return m.handlers[to](ctx, request)
}

func TestASplitAdmitsOnOneSideAndHeals(t *testing.T) {
	handlers := map[grid.Address]rpc.Handler{}
	start := func(address grid.Address, reaches ...grid.Address) *member {
		m := &member{address: address, reach: grid.Reach{Answering: reaches, Known: 3}, handlers: handlers}
		m.Ledger = marks.NewLedger(m)
		return m
	}
	a, b, c := start("a", "a"), start("b", "b", "c"), start("c", "b", "c")
	entry := marks.Passage{Ticket: 7, To: rail.Entered}
	claim := func(m *member, request string) (string, error) {
		return m.Claim(t.Context(), marks.Mark{Passage: entry, Request: request})
	}

	_, err := claim(a, "alone")
	require.ErrorIs(t, err, marks.ErrNoQuorum)
	assert.Zero(t, a.Count(0))
	for _, attempt := range []struct {
		at      *member
		request string
	}{{b, "first"}, {c, "second"}, {c, "first"}} {
		holder, err := claim(attempt.at, attempt.request)
		require.NoError(t, err)
		assert.Equal(t, "first", holder)
	}
	assert.False(t, c.Admit(entry, "an ordinary gate"))

	a.reach.Answering = []grid.Address{"a", "c"}
	require.NoError(t, a.CatchUp(t.Context()))
	require.Len(t, a.Pending(0), 1)
	a.Settle(a.Pending(0)[0])
	assert.Empty(t, a.Pending(0))
	holder, err := claim(a, "third")
	require.NoError(t, err)
	assert.Equal(t, "first", holder, "the grid may not show the written mark yet")
}

func TestHalfOfTheNodesSufficeOnlyIfTheRestHaveStopped(t *testing.T) {
	assert.False(t, grid.Reach{Known: 2}.IsQuorum(1))
	assert.True(t, grid.Reach{Known: 2, Stopped: 1}.IsQuorum(1))
	assert.False(t, grid.Reach{Known: 3, Stopped: 2}.IsQuorum(1))
}
