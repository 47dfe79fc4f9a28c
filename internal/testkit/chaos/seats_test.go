package chaos

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// seatLeg is a physical seat from one stop to the next. It is named as a passenger would name it,
// and not by seatgrid's ids, which are the same only if seatgrid knows that the train is.
type seatLeg struct {
	train, date, class string
	coach, seat, leg   int
}

// soldTwice describes each seat that has several live tickets for one leg, in any sources.
func (c *cluster) soldTwice() (found []string) {
	c.t.Helper()
	holders := map[seatLeg]rail.TicketID{}
	for _, url := range c.URLs {
		conn, err := pgx.Connect(c.t.Context(), url)
		require.NoError(c.t, err)
		defer conn.Close(c.t.Context())
		rows, _ := conn.Query(c.t.Context(), `
			SELECT id, trip_id, service_date::text, class, coach, seat, generate_series(from_stop::int, to_stop - 1)
			FROM seatgrid.tickets WHERE status IN ('held', 'paid', 'collected', 'entered', 'exited')`)
		var (
			id     rail.TicketID
			tripID string
			s      seatLeg
		)
		_, err = pgx.ForEachRow(rows, []any{&id, &tripID, &s.date, &s.class, &s.coach, &s.seat, &s.leg}, func() error {
			s.train = trainOf(tripID)
			if other, taken := holders[s]; taken {
				found = append(found, fmt.Sprintf("tickets %d and %d share %+v", other, id, s))
			}
			holders[s] = id
			return nil
		})
		require.NoError(c.t, err)
	}
	return found
}

// holdsEndWithin allows for a hold that began just before the buyers stopped, on a busy machine.
const holdsEndWithin = holdTime + 30*time.Second

// awaitEndOfHolds requires every held seat to be paid for or freed, and every order to be decided.
func (c *cluster) awaitEndOfHolds() {
	c.t.Helper()
	assert.EventuallyWithT(c.t, func(t *assert.CollectT) {
		for _, source := range c.Store.Sources {
			rows, _ := source.Pool.Query(c.t.Context(), `
				SELECT format('ticket %s is held', id) FROM seatgrid.tickets WHERE status = 'held'
				UNION ALL
				SELECT format('order %s of %s is %s until %L', id, created_at, status, expires_at)
				FROM seatgrid.orders WHERE status IN ('queued', 'held')`)
			open, err := pgx.CollectRows(rows, pgx.RowTo[string])
			require.NoError(t, err)
			assert.Empty(t, open, "in source %d", source.Number.Ordinal())
		}
	}, holdsEndWithin, 100*time.Millisecond)
}

func TestCheckerCatchesASeatSoldUnderTwoTripIDs(t *testing.T) {
	c := newCluster(t, 0)
	tr := newTraffic(c, 1)
	w := tr.writers[0]
	for len(w.committed) == 0 {
		w.step()
	}
	require.Empty(t, c.soldTwice())

	// Postgres would refuse a ticket without a run, so the copy goes into a table that has no rules.
	c.Exec(0, `
		ALTER TABLE seatgrid.tickets RENAME TO checked_tickets;
		CREATE TABLE seatgrid.tickets AS TABLE seatgrid.checked_tickets;
		UPDATE seatgrid.tickets SET trip_id = trip_id || '`+renameMark+`1', id = -id;
		INSERT INTO seatgrid.tickets TABLE seatgrid.checked_tickets`)
	assert.NotEmpty(t, c.soldTwice())
}
