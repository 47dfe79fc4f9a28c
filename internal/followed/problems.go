package followed

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// Problem is a followed row that cannot be placed, or that shares its seat with another.
type Problem struct {
	Key
	Cause string
	// Overlap is set if the row is placed and counted, and another ticket has its seat on some leg.
	Overlap bool
	// TripID and Date name a run that it concerns. TripID is empty if no open run is known.
	TripID string
	Date   rail.Date
}

const unplacedSQL = `
	SELECT database, part, key, cause, false, coalesce(trip_id, ''), coalesce(service_date - 'epoch'::date, 0)
	FROM seatgrid.followed_problems LEFT JOIN seatgrid.runs r ON r.id = runs[1]`

// overlapsSQL pairs each ticket with the one that reaches furthest among those that board no later.
// It lists both, since either may be the one to mend. Tickets of an unnumbered class share their
// seat_index, and never overlap.
const overlapsSQL = `
	WITH live AS (
		SELECT id, run_id, seat_index, from_stop, to_stop FROM seatgrid.followed_tickets WHERE seatgrid.is_live(status)
		UNION ALL
		SELECT id, run_id, seat_index, from_stop, to_stop FROM seatgrid.tickets
		WHERE seatgrid.is_live(status) AND run_id IN (SELECT run_id FROM seatgrid.followed_tickets)
	), pairs AS (
		SELECT id, furthest[2] AS other FROM (
			SELECT id, from_stop, max(ARRAY[to_stop, id]) OVER earlier AS furthest FROM live
			WINDOW earlier AS (PARTITION BY run_id, seat_index ORDER BY from_stop, id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
		) t WHERE from_stop < furthest[1])
	SELECT DISTINCT ON (t.id) t.database, t.part, t.key,
	       format('it overlaps ticket %s of %s, which has the same seat on one leg',
	              coalesce(o.key, pair.other::text), coalesce('database ' || o.database, 'seatgrid.tickets')),
	       true, trip_id, service_date - 'epoch'::date
	FROM (SELECT id, other FROM pairs UNION ALL SELECT other, id FROM pairs) pair
	JOIN seatgrid.followed_tickets t ON t.id = pair.id
	LEFT JOIN seatgrid.followed_tickets o ON o.id = pair.other
	JOIN seatgrid.runs r ON r.id = t.run_id
	JOIN seatgrid.coaches c ON c.consist_id = r.consist_id AND c.numbered AND t.seat_index - c.first_seat BETWEEN 0 AND c.seats - 1
	ORDER BY t.id, pair.other`

// Problems lists the rows that cannot be placed or that overlap, in order of their keys. It reads
// every followed ticket.
func (s Store) Problems(ctx context.Context) ([]Problem, error) {
	var problems []Problem
	for _, db := range s.cluster.Sources {
		for _, sql := range []string{unplacedSQL, overlapsSQL} {
			found, err := queryProblems(ctx, db, sql)
			if err != nil {
				return nil, err
			}
			problems = append(problems, found...)
		}
	}
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Database, b.Database), cmp.Compare(a.Part, b.Part), cmp.Compare(a.Ticket, b.Ticket))
	})
	// A row that may affect runs of several sources is kept in each of them.
	return slices.CompactFunc(problems, func(a, b Problem) bool { return a.Key == b.Key }), nil
}

func queryProblems(ctx context.Context, db *source.DB, sql string) ([]Problem, error) {
	rows, _ := db.Pool.Query(ctx, sql)
	problems, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (p Problem, err error) {
		err = row.Scan(&p.Database, &p.Part, &p.Ticket, &p.Cause, &p.Overlap, &p.TripID, &p.Date)
		return p, err
	})
	return problems, db.Wrap(err)
}
