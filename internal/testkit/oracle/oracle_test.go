package oracle_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/sample"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/oracle"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestOracle(t *testing.T) {
	const day rail.Date = 20000
	ctx, cluster := t.Context(), pgtest.Cluster(t, 1)
	pool := cluster.First().Pool
	tt, err := sample.Timetable(1)
	require.NoError(t, err)
	_, err = importer.New(cluster).ImportTimetable(ctx, tt, day, 1, nil)
	require.NoError(t, err)
	trip := &tt.Trips[slices.IndexFunc(tt.Trips, func(trip timetable.Trip) bool { return len(trip.Calls) >= 4 })]
	class, coach := trip.Consist.Classes[0], trip.Consist.Coaches[0].Number
	_, err = pool.Exec(ctx, `
		INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop, status, id_type, id_number)
		SELECT $1, $2, $3, $4, * FROM (VALUES
			(1, 1, 2, 'paid', 'passport', 'E12'), (1, 2, 3, 'held', 'Passport', ' ｅ1 2'),
			(2, 2, 3, 'exited', 'resident', 'E12'), (3, 1, 4, 'refunded', 'passport', 'E12')) v`, trip.ID, day.UTC(), class.Name, coach)
	require.NoError(t, err)

	for stops, taken := range map[[2]rail.Stop]int{{1, 2}: 1, {1, 3}: 2, {2, 4}: 2, {3, 4}: 0} {
		remaining, open, err := oracle.Remaining(ctx, pool, trip.ID, day, stops[0], stops[1])
		require.NoError(t, err)
		assert.True(t, open)
		assert.Len(t, remaining, len(trip.Consist.Classes))
		assert.Equal(t, class.Seats-taken, remaining[class.Name], stops)
	}
	_, err = pool.Exec(ctx, `UPDATE seatgrid.runs SET status = 'cancelled'`)
	require.NoError(t, err)
	counts, err := oracle.RemainingAll(ctx, pool, []oracle.Ride{{TripID: "none", Day: day, From: 1, To: 2}, {TripID: trip.ID, Day: day, From: 1, To: 2}})
	require.NoError(t, err)
	assert.Zero(t, counts[0])
	assert.False(t, counts[1].Open)

	tickets, err := oracle.LiveTickets(ctx, cluster, rail.Document{Type: "passport", Number: "e12 "})
	require.NoError(t, err)
	assert.Equal(t, []oracle.Ticket{
		{ID: 1, Ride: oracle.Ride{TripID: trip.ID, Day: day, From: 1, To: 2}, Class: class.Name, Coach: coach, Seat: 1, Status: "paid"},
		{ID: 2, Ride: oracle.Ride{TripID: trip.ID, Day: day, From: 2, To: 3}, Class: class.Name, Coach: coach, Seat: 1, Status: "held"},
	}, tickets)
}
