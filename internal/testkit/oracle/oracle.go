// Package oracle answers seatgrid's questions again in plain SQL, for tests and benchmarks to compare with.
// It counts from the columns that writers fill in; run_id only finds a run's rows quickly.
package oracle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

const live = `('held', 'paid', 'collected', 'entered', 'exited')`

// Querier is a pool, a connection or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Ride is a run from one stop to a later one.
type Ride struct {
	TripID   string
	Day      rail.Date
	From, To rail.Stop
}

// Count is what is left on a ride.
type Count struct {
	Remaining map[string]int // by class; nil if there is no such run
	Open      bool           // the run exists and is not cancelled
}

// Remaining counts, by class, the seats that are free on every leg of a ride. In an unnumbered class that is
// the capacity less the fullest leg. It knows nothing of quotas.
func Remaining(ctx context.Context, q Querier, tripID string, day rail.Date, from, to rail.Stop) (remaining map[string]int, open bool, err error) {
	counts, err := RemainingAll(ctx, q, []Ride{{tripID, day, from, to}})
	if err != nil {
		return nil, false, err
	}
	return counts[0].Remaining, counts[0].Open, nil
}

// RemainingAll is Remaining for many rides, in one statement.
func RemainingAll(ctx context.Context, q Querier, rides []Ride) ([]Count, error) {
	var trips []string
	var days []time.Time
	var froms, tos []int16
	for _, r := range rides {
		trips = append(trips, r.TripID)
		days = append(days, r.Day.UTC())
		froms = append(froms, int16(r.From))
		tos = append(tos, int16(r.To))
	}
	// OFFSET 0 keeps the planner to index probes for each ride, whatever its statistics say.
	rows, _ := q.Query(ctx, `
		SELECT ride.n - 1, r.status = 'open', free.class, free.seats
		FROM unnest($1::text[], $2::date[], $3::smallint[], $4::smallint[]) WITH ORDINALITY AS ride (trip_id, day, from_stop, to_stop, n),
		LATERAL (SELECT * FROM seatgrid.runs WHERE trip_id = ride.trip_id AND service_date = ride.day OFFSET 0) r,
		LATERAL (
			SELECT class, greatest(sum(seats), 0) AS seats FROM (
				SELECT class, seats FROM seatgrid.coaches WHERE consist_id = r.consist_id
				UNION ALL
				SELECT class, -1 FROM (SELECT * FROM seatgrid.tickets WHERE run_id = r.id OFFSET 0) t
				WHERE t.trip_id = ride.trip_id AND t.service_date = ride.day AND t.status IN `+live+`
				  AND t.from_stop < ride.to_stop AND t.to_stop > ride.from_stop AND t.seat IS NOT NULL
				GROUP BY class, coach, seat
				UNION ALL
				SELECT class, -max(riders) FROM (
					SELECT class, count(*) AS riders
					FROM (SELECT * FROM seatgrid.tickets WHERE run_id = r.id AND 0 > ANY (r.class_seats) OFFSET 0) t,
					     generate_series(greatest(t.from_stop, ride.from_stop)::integer, least(t.to_stop, ride.to_stop) - 1) leg
					WHERE t.trip_id = ride.trip_id AND t.service_date = ride.day AND t.status IN `+live+` AND t.seat IS NULL
					GROUP BY class, leg
				) legs GROUP BY class
			) terms GROUP BY class
		) free`, trips, days, froms, tos)
	counts := make([]Count, len(rides))
	var i, seats int
	var open bool
	var class string
	_, err := pgx.ForEachRow(rows, []any{&i, &open, &class, &seats}, func() error {
		if counts[i].Remaining == nil {
			counts[i] = Count{map[string]int{}, open}
		}
		counts[i].Remaining[class] = seats
		return nil
	})
	return counts, err
}

// RemainingAnywhere is RemainingAll over every source. A run that two of them have is an error.
func RemainingAnywhere(ctx context.Context, cluster *source.Cluster, rides []Ride) ([]Count, error) {
	counts := make([]Count, len(rides))
	for _, source := range cluster.Sources {
		found, err := RemainingAll(ctx, source.Pool, rides)
		if err != nil {
			return nil, err
		}
		for i, count := range found {
			if count.Remaining == nil {
				continue
			}
			if counts[i].Remaining != nil {
				return nil, fmt.Errorf("trip %q on %s is in two sources", rides[i].TripID, rides[i].Day)
			}
			counts[i] = count
		}
	}
	return counts, nil
}

// Ticket is a row of seatgrid.tickets as its writer sees it.
type Ticket struct {
	ID rail.TicketID
	Ride
	Class       string
	Coach, Seat int // 0 for null, as in the Go client
	Status      string
}

// LiveTickets returns a passenger's live tickets in order of id, also for rides that are over.
// It reads the whole table, so ask about many passengers with LiveTicketsAll.
func LiveTickets(ctx context.Context, cluster *source.Cluster, document rail.Document) ([]Ticket, error) {
	tickets, err := LiveTicketsAll(ctx, cluster, []rail.Document{document})
	if err != nil {
		return nil, err
	}
	return tickets[0], nil
}

// folded returns SQL for a column's text without spaces, full-width characters or lower case.
func folded(column string) string {
	return `upper(regexp_replace(normalize(` + column + `, NFKC), '[\s\u200b-\u200f\ufeff]', '', 'g'))`
}

// LiveTicketsAll is LiveTickets for many passengers, in one pass over each source.
func LiveTicketsAll(ctx context.Context, cluster *source.Cluster, documents []rail.Document) ([][]Ticket, error) {
	var types, numbers []string
	for _, d := range documents {
		types = append(types, d.Type)
		numbers = append(numbers, d.Number)
	}
	tickets := make([][]Ticket, len(documents))
	for _, source := range cluster.Sources {
		rows, _ := source.Pool.Query(ctx, `
			WITH asked AS MATERIALIZED (
				SELECT n, `+folded("type")+` AS type, `+folded("number")+` AS number
				FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS d (type, number, n)
			), found AS MATERIALIZED (
				SELECT *, `+folded("id_type")+` AS type, `+folded("id_number")+` AS number FROM seatgrid.tickets
				WHERE status IN `+live+` AND (id_number IN (SELECT number FROM asked) OR id_number COLLATE "C" ~ '[^0-9A-Z]')
			)
			SELECT n - 1, id, trip_id, service_date - 'epoch'::date, from_stop, to_stop, class, coalesce(coach, 0), coalesce(seat, 0), status
			FROM found JOIN asked USING (type, number) WHERE number <> ''`, types, numbers)
		var i int
		var t Ticket
		if _, err := pgx.ForEachRow(rows, []any{&i, &t.ID, &t.TripID, &t.Day, &t.From, &t.To, &t.Class, &t.Coach, &t.Seat, &t.Status}, func() error {
			tickets[i] = append(tickets[i], t)
			return nil
		}); err != nil {
			return nil, err
		}
	}
	for _, held := range tickets {
		slices.SortFunc(held, func(a, b Ticket) int { return cmp.Compare(a.ID, b.ID) })
	}
	return tickets, nil
}
