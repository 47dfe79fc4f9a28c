package gate

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
)

func TestAdvance(t *testing.T) {
	r := testdb.NewRailway(t, 1, "G1 ABC 0")
	key := r.DocumentKey()
	seen := rail.Ticket{ID: 1, Run: rail.NewRunID(1, testdb.Day0), Seat: 6, From: 1, To: 3, Status: rail.Paid,
		Document: key.Hash(rail.Document{Type: "resident", Number: "990101 19800101 001x"})}
	advance := func(step step, request string) ticketRow {
		advanced, err := ticketStore{r.First(), &key}.advance(t.Context(), step, seen, request)
		assert.NoError(t, err)
		return advanced
	}
	assert.False(t, advance(stepEnter, "").found)
	r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 1, 3))

	for _, change := range []string{`status = 'held'`, `status = 'refunded'`, `id_number = 'E1'`, `from_stop = 2`, `service_date = '2024-03-02'`} {
		r.Exec(0, `UPDATE seatgrid.tickets SET `+change)
		got := advance(stepEnter, "")
		assert.True(t, got.found && !got.advanced, change)
		assert.NotEqual(t, seen, got.ticket)
		assert.Equal(t, got.ticket.Document == seen.Document, got.name != "")
		r.Exec(0, `UPDATE seatgrid.tickets SET status = 'paid', id_number = '99010119800101001X', from_stop = 1, service_date = '2024-03-01'`)
	}
	assert.False(t, advance(stepExit, "").advanced)
	collected := seen
	collected.Status = rail.Collected
	assert.Equal(t, ticketRow{advanced: true, found: true, ticket: collected, name: "王伟"}, advance(stepCollect, ""))
	assert.False(t, advance(stepCollect, "").advanced)

	r.Exec(0, `UPDATE seatgrid.runs SET status = 'cancelled'`)
	assert.Equal(t, ticketRow{found: true, runCancelled: true, ticket: collected, name: "王伟"}, advance(stepEnter, ""))
	r.Exec(0, `UPDATE seatgrid.runs SET status = 'open'`)

	var gates sync.WaitGroup
	var admitted, winner atomic.Int64
	for check := range int64(16) {
		gates.Go(func() {
			if advance(stepEnter, fmt.Sprint(check)).advanced {
				admitted.Add(1)
				winner.Store(check)
			}
		})
	}
	gates.Wait()
	assert.EqualValues(t, 1, admitted.Load())
	again := advance(stepEnter, fmt.Sprint(winner.Load()))
	assert.True(t, again.advanced && again.repeated)

	r.Exec(0, `UPDATE seatgrid.runs SET status = 'cancelled'`)
	assert.True(t, advance(stepExit, "out").advanced)
	r.Exec(0, `UPDATE seatgrid.tickets SET status = 'refunded'`)
	assert.False(t, advance(stepExit, "out").advanced)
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
	queries := r.First().Pool.Stat().AcquireCount()
	var check sync.WaitGroup
	check.Go(func() {
		got, err := ticketStore{r.First(), &key}.advance(t.Context(), stepEnter, seen, "")
		assert.NoError(t, err)
		assert.False(t, got.advanced)
		assert.Equal(t, rail.Refunded, got.ticket.Status)
	})
	// A third query shows that the first read and write have found the row locked.
	require.Eventually(t, func() bool { return r.First().Pool.Stat().AcquireCount() >= queries+3 }, time.Minute, time.Millisecond)
	require.NoError(t, refund.Commit(t.Context()))
	check.Wait()
}
