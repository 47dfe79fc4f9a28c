package source_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
)

// unnumberedPlan gives the class standing 4 places, and the class deck 3.
const unnumberedPlan = `
consists:
  c:
    - {coaches: [1], class: second, seats: 2}
    - {coaches: [1, 2], class: standing, seats: 2, numbered: false}
    - {class: deck, seats: 3, numbered: false}
trains: [{match: "*", consist: c, source: 1}]
`

func TestUnnumberedClasses(t *testing.T) {
	t.Parallel()
	r := testdb.On(t, pgtest.Cluster(t, 1))
	tt := feedtest.SmallFeed.Build(t, unnumberedPlan)
	first := feedtest.Day(t, "2027-01-10")
	_, err := importer.New(r.Cluster).ImportTimetable(t.Context(), tt, first, 6, nil)
	require.NoError(t, err)
	trip := &tt.Trips[0]
	require.GreaterOrEqual(t, len(trip.Calls), 3)
	// place is the ticket's class, coach and seat, in SQL.
	sale := func(day rail.Date, place string, from, to int) string {
		return fmt.Sprintf(`INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop)
			VALUES ('%s', '%s', %s, %d, %d) RETURNING id::text`, trip.ID, first+day, place, from, to)
	}
	const deck, full = "'deck', NULL, NULL", pgerrcode.ExclusionViolation
	outcome := func(sql string, arguments ...any) string { return testdb.StateOf(r.Try(0, sql, arguments...)) }

	t.Run("a ticket must fit the kind of its class", func(t *testing.T) {
		for _, place := range []string{"'standing', 1, 1", "'standing', 3, NULL", "'deck', 1, NULL", "'deck', -1, NULL", "'second', 1, NULL", "'second', NULL, 1"} {
			assert.Equal(t, pgerrcode.CheckViolation, outcome(sale(0, place, 1, 2)), place)
		}
		for _, place := range []string{"'standing', 1, NULL", "'standing', 1, NULL", "'standing', 1, NULL", "'standing', NULL, NULL", "'second', 1, 1"} {
			r.Exec(0, sale(0, place, 1, 2))
		}
		assert.Equal(t, full, outcome(sale(0, "'standing', 2, NULL", 1, 3)), "the coaches share one capacity")
		assert.Equal(t, full, outcome(sale(0, "'second', 1, 1", 1, 3)))
		assert.Equal(t, []string{"3", "3", "3", "2", "0"}, r.Texts(0, `SELECT seat_index::text FROM seatgrid.tickets ORDER BY id`))
	})

	t.Run("a write is refused exactly if a leg that it newly takes is full", func(t *testing.T) {
		type ticket struct {
			id       string
			from, to int
			live     bool
		}
		var tickets []ticket
		random, refusals := rand.New(rand.NewPCG(1, 2)), 0
		for range 300 {
			next := ticket{from: 1 + random.IntN(len(trip.Calls)-1), live: true}
			next.to = next.from + 1 + random.IntN(len(trip.Calls)-next.from)
			at := random.IntN(min(len(tickets)+1, 9)) // one past the end is a new sale
			sql := sale(1, deck, next.from, next.to)
			if at < len(tickets) {
				next.id, next.live = tickets[at].id, random.IntN(3) > 0
				if random.IntN(2) == 0 {
					next.from, next.to = tickets[at].from, tickets[at].to
				}
				sql = fmt.Sprintf(`UPDATE seatgrid.tickets SET from_stop = %d, to_stop = %d, status = CASE WHEN %t THEN 'paid' ELSE 'refunded' END
					WHERE id = %s RETURNING id::text`, next.from, next.to, next.live, next.id)
			}
			fits := true
			for leg := next.from; leg < next.to && next.live; leg++ {
				others := 0
				for i, other := range tickets {
					if i != at && other.live && other.from <= leg && leg < other.to {
						others++
					}
				}
				fits = fits && others < 3
			}
			err := r.First().Pool.QueryRow(t.Context(), sql).Scan(&next.id)
			if !fits {
				require.Equal(t, full, testdb.StateOf(err), sql)
				refusals++
				continue
			}
			require.NoError(t, err, sql)
			if at == len(tickets) {
				tickets = append(tickets, ticket{})
			}
			tickets[at] = next
		}
		assert.Positive(t, refusals)
	})

	t.Run("sellers at once fill the class and no more", func(t *testing.T) {
		var sellers sync.WaitGroup
		var sold atomic.Int32
		for range 12 {
			sellers.Go(func() {
				if err := r.Try(0, sale(2, deck, 1, 3)); err != nil {
					assert.Equal(t, full, testdb.StateOf(err))
					return
				}
				sold.Add(1)
			})
		}
		sellers.Wait()
		assert.EqualValues(t, 3, sold.Load())
	})

	t.Run("an old snapshot cannot sell the last place again", func(t *testing.T) {
		r.Exec(0, sale(3, deck, 1, 2))
		r.Exec(0, sale(3, deck, 1, 2))
		tx := r.Begin(pgx.RepeatableRead)
		_, err := tx.Exec(t.Context(), `SELECT count(*) FROM seatgrid.tickets`)
		require.NoError(t, err)
		r.Exec(0, sale(3, deck, 1, 2))
		_, err = tx.Exec(t.Context(), sale(3, deck, 1, 2))
		assert.Equal(t, pgerrcode.SerializationFailure, testdb.StateOf(err))
		require.NoError(t, tx.Rollback(t.Context()))
	})

	t.Run("a replica's role has the same rule", func(t *testing.T) {
		const asReplica = `SET LOCAL session_replication_role = replica;`
		for range 3 {
			r.Exec(0, asReplica+sale(4, deck, 1, 2))
		}
		assert.Equal(t, full, outcome(asReplica+sale(4, deck, 1, 2)))
	})

	t.Run("no such ticket is reported as bad", func(t *testing.T) {
		unplaced, err := r.First().Unplaced(t.Context(), 10)
		require.NoError(t, err)
		assert.Empty(t, unplaced.First)
		overlaps, err := r.First().Overlaps(t.Context(), []rail.RunID{rail.NewRunID(r.Catalog().Timetable.Trips[0].No, first)}, 10)
		require.NoError(t, err)
		assert.Empty(t, overlaps.First)
	})
}
