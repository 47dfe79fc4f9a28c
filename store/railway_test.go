package store_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/pgtest"
	"github.com/seatgrid/seatgrid/store"
	"github.com/seatgrid/seatgrid/timetable"
)

// day0 is in the past, so that the real clock plays no part.
var day0 = timetable.DateOf(time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC))

func noon(day timetable.Date) time.Time { return day.UTC().Add(12 * time.Hour) }

func planOf(t *testing.T, seatsPerCoach int) *timetable.Plan {
	t.Helper()
	plan, err := timetable.ParsePlan("plan.yaml", fmt.Appendf(nil, `
consists:
  short:
    - {coaches: [1], class: first, seats: 2}
    - {coaches: [2, 3], class: second, seats: %d}
trains:
  - {match: "*", consist: short}
`, seatsPerCoach))
	require.NoError(t, err)
	return plan
}

// network builds daily trips, each written "id stations source", such as "G1 ABC 0". They call hourly from 08:00.
func network(t *testing.T, trips ...string) *timetable.Timetable {
	t.Helper()
	files := map[string]string{
		"agency.txt":     "agency_name,agency_url,agency_timezone\nRail,https://example.com,UTC\n",
		"calendar.txt":   "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\nd,1,1,1,1,1,1,1,20200101,20991231\n",
		"stops.txt":      "stop_id,stop_name\nA,Aa\nB,Bb\nC,Cc\nD,Dd\n",
		"routes.txt":     "route_id,route_short_name,route_type\nr,r,2\n",
		"trips.txt":      "route_id,service_id,trip_id,trip_short_name\n",
		"stop_times.txt": "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n",
	}
	sources := map[string]timetable.Source{}
	for _, trip := range trips {
		words := strings.Fields(trip)
		sources[words[0]] = timetable.Source(words[2][0] - '0')
		files["trips.txt"] += fmt.Sprintf("r,d,%s,%[1]s\n", words[0])
		for i, station := range words[1] {
			files["stop_times.txt"] += fmt.Sprintf("%s,%02d:00:00,%02[2]d:00:00,%c,%d\n", words[0], 8+i, station, i)
		}
	}
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	feed, err := timetable.ReadFeedFS(folder, nil)
	require.NoError(t, err)
	tt, err := timetable.Build(feed, planOf(t, 4), 1)
	require.NoError(t, err)
	for i := range tt.Trips {
		tt.Trips[i].Source = sources[tt.Trips[i].ID]
	}
	return tt
}

// railway is a cluster under test.
type railway struct {
	*store.Cluster
	t *testing.T
}

// newRailway opens three days of the given trips.
func newRailway(t *testing.T, sources int, trips ...string) railway {
	t.Helper()
	r := railway{pgtest.Cluster(t, sources), t}
	r.publish(day0, 3, trips...)
	return r
}

func (r railway) publish(first timetable.Date, days int, trips ...string) *store.Published {
	r.t.Helper()
	published, err := r.Publish(r.t.Context(), network(r.t, trips...), first, days, nil)
	require.NoError(r.t, err)
	r.checkRuns()
	return published
}

func (r railway) catalog() *store.Catalog {
	r.t.Helper()
	catalog, err := r.Catalog(r.t.Context(), nil)
	require.NoError(r.t, err)
	return catalog
}

func (r railway) roll(today timetable.Date) {
	r.t.Helper()
	require.NoError(r.t, r.Roll(r.t.Context(), nil, noon(today)))
	r.checkRuns()
}

// checkRuns asserts what nodes rely on: in the window, each source has exactly the timetable's runs.
func (r railway) checkRuns() {
	r.t.Helper()
	catalog := r.catalog()
	tt, window := catalog.Timetable, catalog.Window
	for i, source := range r.Sources {
		var want []string
		var ids []timetable.RunID
		for id, trip := range tt.Runs(window.First, window.Last) {
			if trip.Source == source.Number {
				ids = append(ids, id)
				stations := ""
				for _, call := range trip.Calls {
					stations += tt.Stations[call.Station].ID
				}
				seats := trip.Consist.ClassSeats()
				want = append(want, fmt.Sprintf("%d %s %s %s %d {%d,%d} f", id, trip.ID, id.Date(), stations, len(stations), seats[0], seats[1]))
			}
		}
		assert.ElementsMatch(r.t, want, r.texts(i, `
			SELECT concat_ws(' ', id, trip_id, service_date, string_agg(station, '' ORDER BY stop), stops, class_seats, moving)
			FROM seatgrid.runs JOIN seatgrid.run_stops USING (trip_id, service_date)
			WHERE service_date BETWEEN $1 AND $2 OR id = ANY ($3) GROUP BY id`, window.First.UTC(), window.Last.UTC(), ids))
		assert.Equal(r.t, []string{fmt.Sprint(catalog.Version, " ", window.Last)}, r.texts(i, `SELECT version || ' ' || last_day FROM seatgrid.edition`))
	}
}

func (r railway) texts(source int, sql string, args ...any) []string {
	r.t.Helper()
	rows, _ := r.Sources[source].Pool.Query(r.t.Context(), sql, args...)
	texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(r.t, err)
	return texts
}

func (r railway) try(source int, sql string, args ...any) error {
	_, err := r.Sources[source].Pool.Exec(r.t.Context(), sql, args...)
	return err
}

func (r railway) exec(source int, sql string, args ...any) {
	r.t.Helper()
	require.NoError(r.t, r.try(source, sql, args...))
}

func (r railway) begin(level pgx.TxIsoLevel) pgx.Tx {
	r.t.Helper()
	tx, err := r.First().Pool.BeginTx(r.t.Context(), pgx.TxOptions{IsoLevel: level})
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	return tx
}

// awaitWaiters returns once n of the first source's backends wait for a lock.
func (r railway) awaitWaiters(n int) {
	r.t.Helper()
	require.Eventually(r.t, func() bool {
		return len(r.texts(0, `SELECT '' FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)) >= n
	}, 20*time.Second, 2*time.Millisecond)
}

// sale is the SQL that sells a second-class seat in coach 3.
func sale(trip string, day timetable.Date, seat, from, to int) string {
	return fmt.Sprintf(`INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop, id_number, name)
		VALUES ('%s', '%s', 'second', 3, %d, %d, %d, '99010119800101001X', '王伟')`, trip, day, seat, from, to)
}

func stateOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return fmt.Sprint(err)
}
