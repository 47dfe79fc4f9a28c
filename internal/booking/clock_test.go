package booking_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func TestHoldsAndTheLeaseKeepTimeWhenPostgresClockSteps(t *testing.T) {
	t.Parallel()
	server := pgtest.ServerWithClock(t, pgtest.Options{})
	r := on(t, testcluster.Start(t, testcluster.Options{URLs: []string{server.URL("postgres")}, Timetable: build(t, 1, "ABCDE", "")}))
	ctx, source, holdTime := t.Context(), r.Store.First(), r.Config().Selling.HoldTime
	ride := leg{"G1", r.newDay(), 1, 5, "many"}
	hold := func() order { return r.await(r.enqueue(single(ride)), "held") }
	timeOf := func(sql string, arguments ...any) (at time.Time) {
		require.NoError(t, source.Pool.QueryRow(ctx, sql, arguments...).Scan(&at))
		return at
	}

	for _, offset := range []time.Duration{time.Hour, -time.Hour} {
		before := hold()
		require.NoError(t, server.SetClockOffset(offset))
		during := hold()
		ends := timeOf(`SELECT expires_at FROM seatgrid.orders WHERE id = $1::text::uuid`, during.ID)
		assert.WithinDuration(t, time.Now().Add(holdTime), ends, time.Minute)

		r.Exec(0, `UPDATE seatgrid.orders SET expires_at = $2 WHERE id = $1::text::uuid`, during.ID, time.Now())
		r.await(during, "expired")
		var id orderdb.ID
		require.NoError(t, source.Pool.QueryRow(ctx, `SELECT $1::text::uuid`, before.ID).Scan(&id))
		status, err := orderdb.In(source).MoveOrder(ctx, id, orderdb.Paid, "", orderdb.Terms{})
		require.NoError(t, err)
		assert.Equal(t, orderdb.Paid, status, "a hold from before the step has its full time")
	}

	r.Close()
	r.Exec(0, `UPDATE seatgrid.allocator_lease SET ends_at = '-infinity'`)
	require.NoError(t, server.SetClockOffset(time.Hour))
	holdLease := func(t require.TestingT, holder string) {
		lease, err := orderdb.In(source).OpenLease(ctx, holder)
		require.NoError(t, err)
		defer lease.Close()
		epoch, err := lease.Hold(ctx, orderdb.Bid{Term: time.Second})
		require.NoError(t, err)
		require.NotZero(t, epoch)
	}
	holdLease(t, "a node that dies")
	require.NoError(t, state.RegistryOf(r.Store).Announce(ctx, state.Node{Cluster: "a node that dies"}))
	require.NoError(t, server.SetClockOffset(0))
	nodes, err := state.RegistryOf(r.Store).Nodes(ctx, time.Minute)
	require.NoError(t, err)
	for _, node := range nodes {
		assert.NotEqual(t, "a node that dies", node.Cluster)
	}
	testcluster.Await(t, func(t *assert.CollectT) { holdLease(t, "its successor") })
}
