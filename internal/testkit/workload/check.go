package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/testkit/oracle"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

func ridesOf(tt *timetable.Timetable, q Query, now rail.Instant) ([]timetable.Ride, error) {
	from, fromErr := tt.Place(q.From)
	to, toErr := tt.Place(q.To)
	date, dateErr := rail.ParseDate(q.Date)
	if err := errors.Join(fromErr, toErr, dateErr); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(tt.Rides(nil, from, to, date), func(ride timetable.Ride) bool { return ride.Departs < now }), nil
}

// Expect returns the counts that Postgres now gives for a query: one for each ride of the timetable
// that has not left and whose run is open. It knows nothing of quotas.
func Expect(ctx context.Context, cluster *source.Cluster, tt *timetable.Timetable, q Query, now rail.Instant) (map[oracle.Ride]map[string]int, error) {
	found, err := ridesOf(tt, q, now)
	if err != nil {
		return nil, err
	}
	var rides []oracle.Ride
	for _, ride := range found {
		rides = append(rides, oracle.Ride{TripID: tt.Trips[ride.Trip].ID, Day: ride.Run.Date(), From: ride.From, To: ride.To})
	}
	counts, err := oracle.RemainingAnywhere(ctx, cluster, rides)
	want := map[oracle.Ride]map[string]int{}
	for i, count := range counts {
		if count.Open {
			want[rides[i]] = count.Remaining
		}
	}
	return want, err
}

// Compare names the first way in which an answer differs from what Expect returned.
func Compare(answer Answer, want map[oracle.Ride]map[string]int) error {
	for _, row := range answer.Trains {
		if counts, ok := want[row.Ride()]; !ok || !maps.Equal(counts, row.Remaining) {
			return fmt.Errorf("%+v: the answer has %v and SQL has %v", row.Ride(), row.Remaining, counts)
		}
	}
	if len(answer.Trains) != len(want) {
		return fmt.Errorf("the answer has %d rows and SQL has %d", len(answer.Trains), len(want))
	}
	return nil
}

// Check requires a server's consistent answer to equal SQL. Others may be selling: if they touch
// the query's runs while it looks, it looks again.
func Check(ctx context.Context, cluster *source.Cluster, tt *timetable.Timetable, base string, q Query, now rail.Instant) error {
	rides, err := ridesOf(tt, q, now)
	if err != nil {
		return err
	}
	for {
		before, beforeErr := rowVersions(ctx, cluster, rides)
		want, wantErr := Expect(ctx, cluster, tt, q, now)
		answer, askErr := Ask(ctx, base+q.Path()+"&consistent=true")
		if err := errors.Join(beforeErr, wantErr, askErr); err != nil {
			return err
		}
		difference := Compare(answer, want)
		if difference == nil {
			return nil
		}
		if after, err := rowVersions(ctx, cluster, rides); err != nil || after == before {
			return errors.Join(fmt.Errorf("%s%s: %w", base, q.Path(), difference), err)
		}
	}
}

// rowVersions returns a number that changes with every write to the rides' tickets, even one that
// a later write undoes. It is the sum of the ids of the transactions that last wrote them.
func rowVersions(ctx context.Context, cluster *source.Cluster, rides []timetable.Ride) (total int64, err error) {
	runs := make([]int64, len(rides))
	for i, ride := range rides {
		runs[i] = int64(ride.Run)
	}
	for _, source := range cluster.Sources {
		var sum int64
		err := source.Pool.QueryRow(ctx, `SELECT coalesce(sum(xmin::text::bigint), 0) FROM seatgrid.tickets WHERE run_id = ANY ($1)`, runs).Scan(&sum)
		if err != nil {
			return 0, err
		}
		total += sum
	}
	return total, nil
}
