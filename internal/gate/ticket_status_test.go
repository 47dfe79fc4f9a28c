package gate_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/gate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
)

func TestAdvance(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G1 ABC 0")
	key := r.DocumentKey()
	seen := rail.Ticket{ID: 1, Run: rail.NewRunID(1, testdb.Day0), Seat: 6, From: 1, To: 3, Status: rail.Paid,
		Document: key.Hash(rail.Document{Type: "resident", Number: "990101 19800101 001x"})}
	advance := func(step gate.Step, request string) gate.Advanced {
		advanced, err := gate.TicketsIn(r.First()).Advance(t.Context(), step, seen, &key, request)
		assert.NoError(t, err)
		return advanced
	}
	assert.False(t, advance(gate.Enter, "").Found)
	r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 1, 3))

	for _, change := range []string{`status = 'held'`, `status = 'refunded'`, `id_number = 'E1'`, `from_stop = 2`, `service_date = '2024-03-02'`} {
		r.Exec(0, `UPDATE seatgrid.tickets SET `+change)
		got := advance(gate.Enter, "")
		assert.True(t, got.Found && !got.OK, change)
		assert.NotEqual(t, seen, got.Ticket)
		assert.Equal(t, got.Ticket.Document == seen.Document, got.Name != "")
		r.Exec(0, `UPDATE seatgrid.tickets SET status = 'paid', id_number = '99010119800101001X', from_stop = 1, service_date = '2024-03-01'`)
	}
	assert.False(t, advance(gate.Exit, "").OK)
	collected := seen
	collected.Status = rail.Collected
	assert.Equal(t, gate.Advanced{OK: true, Found: true, Ticket: collected, Name: "王伟"}, advance(gate.Collect, ""))
	assert.False(t, advance(gate.Collect, "").OK)

	r.Exec(0, `UPDATE seatgrid.runs SET status = 'cancelled'`)
	assert.Equal(t, gate.Advanced{Found: true, RunCancelled: true, Ticket: collected, Name: "王伟"}, advance(gate.Enter, ""))
	r.Exec(0, `UPDATE seatgrid.runs SET status = 'open'`)

	var gates sync.WaitGroup
	var admitted, winner atomic.Int64
	for check := range int64(16) {
		gates.Go(func() {
			if advance(gate.Enter, fmt.Sprint(check)).OK {
				admitted.Add(1)
				winner.Store(check)
			}
		})
	}
	gates.Wait()
	assert.EqualValues(t, 1, admitted.Load())
	again := advance(gate.Enter, fmt.Sprint(winner.Load()))
	assert.True(t, again.OK && again.Repeat)

	r.Exec(0, `UPDATE seatgrid.runs SET status = 'cancelled'`)
	assert.True(t, advance(gate.Exit, "out").OK)
	r.Exec(0, `UPDATE seatgrid.tickets SET status = 'refunded'`)
	assert.False(t, advance(gate.Exit, "out").OK)
}

func TestAdvanceLosesToARefundInFlight(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G1 ABC 0")
	r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 1, 3))
	key := r.DocumentKey()
	seen := rail.Ticket{ID: 1, Run: rail.NewRunID(1, testdb.Day0), From: 1, To: 3,
		Document: key.Hash(rail.Document{Type: "resident", Number: "99010119800101001X"})}
	refund := r.Begin("")
	_, err := refund.Exec(t.Context(), `UPDATE seatgrid.tickets SET status = 'refunded'`)
	require.NoError(t, err)
	var check sync.WaitGroup
	check.Go(func() {
		got, err := gate.TicketsIn(r.First()).Advance(t.Context(), gate.Enter, seen, &key, "")
		assert.NoError(t, err)
		assert.False(t, got.OK)
		assert.Equal(t, rail.Refunded, got.Ticket.Status)
	})
	r.AwaitWaiters(1)
	require.NoError(t, refund.Commit(t.Context()))
	check.Wait()
}
