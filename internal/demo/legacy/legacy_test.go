package legacy_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
	"github.com/seatgrid/seatgrid/internal/testkit/testfeed"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// liveTickets counts the tickets that take a seat, by other means than App.Remaining.
var liveTickets = map[legacy.Shape]string{
	legacy.Partitioned: `SELECT count(*) FROM sales.ticket WHERE voided_at IS NULL AND phase NOT IN ('X', 'L') AND sales.reveal(holder) <> ''`,
	legacy.Sharded: `
		SELECT sum((xpath('//n/text()', query_to_xml(format(
			'SELECT count(*) AS n FROM app.item_%s i, app.orders_%1$s o WHERE o.id = order_id AND state < 30 AND NOT (deleted OR closed)',
			shard), false, true, '')))[1]::text::int)
		FROM generate_series(0, 15) shard`,
}

func install(t *testing.T, shape legacy.Shape, trip string) *legacy.App {
	tt := testfeed.Timetable(t, testdb.Day0, testdb.PlanOf(t, 40), 1, trip)
	app, err := legacy.Install(t.Context(), pgtest.Databases(t, 2), legacy.Options{Shape: shape, Timetable: tt, First: testdb.Day0, Days: 2})
	require.NoError(t, err)
	t.Cleanup(app.Close)
	return app
}

// On a train with one leg, every live ticket takes one seat unless a seat was sold twice.
func TestEveryLiveTicketTakesASeatOfItsOwn(t *testing.T) {
	for _, shape := range legacy.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			t.Parallel()
			app := install(t, shape, "g G1 AB 23:30")
			seller := app.Seller(1)
			requireAgreement := func() (live int) {
				for _, db := range app.Databases {
					// The reader's role is enough to see every ticket.
					conn, err := pgx.Connect(t.Context(), db.ReaderURL.String())
					require.NoError(t, err)
					var n int
					require.NoError(t, conn.QueryRow(t.Context(), liveTickets[shape]).Scan(&n))
					require.NoError(t, conn.Close(t.Context()))
					live += n
				}
				counts, err := app.Remaining(t.Context(), legacy.Ride{Run: seller.Runs[0], From: 1, To: 2}, legacy.Ride{Run: seller.Runs[1], From: 1, To: 2})
				require.NoError(t, err)
				assert.Equal(t, 2*82-live, counts[0]["first"]+counts[0]["second"]+counts[1]["first"]+counts[1]["second"])
				return live
			}
			require.NoError(t, app.Fill(t.Context(), 50, 1))
			assert.Equal(t, 50, requireAgreement())
			for range 400 {
				_, err := seller.Step(t.Context())
				require.NoError(t, err)
			}
			assert.Greater(t, requireAgreement(), 50)
		})
	}
}

func TestShorteningAnOrderFreesItsLastLeg(t *testing.T) {
	for _, shape := range legacy.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			t.Parallel()
			app := install(t, shape, "n Z1 ABCAE 22:30")
			seller := app.Seller(2)
			for range 10 {
				_, err := seller.Do(t.Context(), legacy.Sell)
				require.NoError(t, err)
			}
			free := func(r legacy.Ride) int {
				counts, err := app.Remaining(t.Context(), r)
				require.NoError(t, err)
				return counts[0]["first"] + counts[0]["second"]
			}
			before := map[legacy.Ride]int{}
			for _, run := range seller.Runs {
				for leg := (legacy.Ride{Run: run, From: 1, To: 2}); leg.To <= 5; leg.From, leg.To = leg.To, leg.To+1 {
					before[leg] = free(leg)
				}
			}
			change, err := seller.Do(t.Context(), legacy.Shorten)
			require.NoError(t, err)
			for leg, was := range before {
				if leg.Run == change.Rides[0].Run && leg.To == change.Rides[0].To {
					assert.Greater(t, free(leg), was)
				} else {
					assert.Equal(t, was, free(leg))
				}
			}
		})
	}
}
