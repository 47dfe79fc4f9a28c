// Package testdb sets up migrated databases with a tiny timetable, for tests of SQL that need no node.
package testdb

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

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testfeed"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// Day0 is in the past, so that the real clock plays no part.
var Day0 = rail.DateOf(time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC))

// Noon returns 12:00 UTC on a day.
func Noon(day rail.Date) time.Time { return day.UTC().Add(12 * time.Hour) }

// PlanOf returns a plan in which every train has two first class seats and two second class coaches.
func PlanOf(t *testing.T, seatsPerCoach int) *plan.Plan {
	t.Helper()
	salesPlan, err := plan.Parse("plan.yaml", fmt.Appendf(nil, `
consists:
  short:
    - {coaches: [1], class: first, seats: 2}
    - {coaches: [2, 3], class: second, seats: %d}
trains:
  - {match: "*", consist: short}
`, seatsPerCoach))
	require.NoError(t, err)
	return salesPlan
}

// Network builds daily trips, each written "id stations source", such as "G1 ABC 0". They call hourly from 08:00.
func Network(t *testing.T, trips ...string) *timetable.Timetable {
	t.Helper()
	return NetworkUnder(t, PlanOf(t, 4), trips...)
}

// NetworkUnder is Network with another plan.
func NetworkUnder(t *testing.T, salesPlan *plan.Plan, trips ...string) *timetable.Timetable {
	t.Helper()
	files := map[string]string{
		"agency.txt":     "agency_name,agency_url,agency_timezone\nRail,https://example.com,UTC\n",
		"calendar.txt":   "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\nd,1,1,1,1,1,1,1,20200101,20991231\n",
		"stops.txt":      "stop_id,stop_name\nA,Aa\nB,Bb\nC,Cc\nD,Dd\n",
		"routes.txt":     "route_id,route_short_name,route_type\nr,r,2\n",
		"trips.txt":      "route_id,service_id,trip_id,trip_short_name\n",
		"stop_times.txt": "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n",
	}
	sources := map[string]rail.Source{}
	for _, trip := range trips {
		words := strings.Fields(trip)
		sources[words[0]] = rail.Source(words[2][0] - '0')
		files["trips.txt"] += fmt.Sprintf("r,d,%s,%[1]s\n", words[0])
		for i, station := range words[1] {
			files["stop_times.txt"] += fmt.Sprintf("%s,%02d:00:00,%02[2]d:00:00,%c,%d\n", words[0], 8+i, station, i)
		}
	}
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	feed, err := gtfs.ReadFS(folder, nil)
	require.NoError(t, err)
	tt, err := timetable.Build(feed, salesPlan, 1)
	require.NoError(t, err)
	for i := range tt.Trips {
		tt.Trips[i].Source = sources[tt.Trips[i].ID]
	}
	return tt
}

// Railway is a cluster under test.
type Railway struct {
	*source.Cluster
	t *testing.T
}

// NewRailway opens three days of the given trips.
func NewRailway(t *testing.T, sources int, trips ...string) Railway {
	t.Helper()
	r := Railway{pgtest.Cluster(t, sources), t}
	r.Import(Day0, 3, trips...)
	return r
}

// Import imports trips that are written as for Network, and checks the runs.
func (r Railway) Import(first rail.Date, days int, trips ...string) *importer.Summary {
	r.t.Helper()
	published, err := importer.New(r.Cluster).ImportTimetable(r.t.Context(), Network(r.t, trips...), first, days, nil)
	require.NoError(r.t, err)
	r.CheckRuns()
	return published
}

// Catalog reads the stored timetable and window.
func (r Railway) Catalog() *importer.Catalog {
	r.t.Helper()
	catalog, err := importer.New(r.Cluster).Catalog(r.t.Context(), nil)
	require.NoError(r.t, err)
	return catalog
}

// Roll moves the sale window on, as a node does when a new day begins, and checks the runs.
func (r Railway) Roll(today rail.Date) {
	r.t.Helper()
	require.NoError(r.t, importer.New(r.Cluster).Roll(r.t.Context(), nil, Noon(today)))
	r.CheckRuns()
}

// CheckRuns asserts what nodes rely on: in the window, each source has exactly the timetable's runs.
func (r Railway) CheckRuns() {
	r.t.Helper()
	catalog := r.Catalog()
	tt, window := catalog.Timetable, catalog.Window
	for i, source := range r.Sources {
		var want []string
		var ids []rail.RunID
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
		assert.ElementsMatch(r.t, want, r.Texts(i, `
			SELECT concat_ws(' ', id, trip_id, service_date, string_agg(station, '' ORDER BY stop), stops, class_seats, moving)
			FROM seatgrid.runs JOIN seatgrid.run_stops USING (trip_id, service_date)
			WHERE service_date BETWEEN $1 AND $2 OR id = ANY ($3) GROUP BY id`, window.First.UTC(), window.Last.UTC(), ids))
		assert.Equal(r.t, []string{fmt.Sprint(catalog.Version, " ", window.Last)}, r.Texts(i, `SELECT version || ' ' || last_day FROM seatgrid.edition`))
	}
}

// Texts returns the rows of a query that selects one text column.
func (r Railway) Texts(source int, sql string, args ...any) []string {
	r.t.Helper()
	rows, _ := r.Sources[source].Pool.Query(r.t.Context(), sql, args...)
	texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(r.t, err)
	return texts
}

// Try runs SQL in a source and returns its error.
func (r Railway) Try(source int, sql string, args ...any) error {
	_, err := r.Sources[source].Pool.Exec(r.t.Context(), sql, args...)
	return err
}

// Exec is Try for SQL that must succeed.
func (r Railway) Exec(source int, sql string, args ...any) {
	r.t.Helper()
	require.NoError(r.t, r.Try(source, sql, args...))
}

// Begin opens a transaction in the first source, which is rolled back when the test ends.
func (r Railway) Begin(level pgx.TxIsoLevel) pgx.Tx {
	r.t.Helper()
	tx, err := r.First().Pool.BeginTx(r.t.Context(), pgx.TxOptions{IsoLevel: level})
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	return tx
}

// AwaitWaiters returns once n of the first source's backends wait for a lock.
func (r Railway) AwaitWaiters(n int) {
	r.t.Helper()
	require.Eventually(r.t, func() bool {
		return len(r.Texts(0, `SELECT '' FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`)) >= n
	}, 20*time.Second, 2*time.Millisecond)
}

// Sale is the SQL that sells a second-class seat in coach 3.
func Sale(trip string, day rail.Date, seat, from, to int) string {
	return fmt.Sprintf(`INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop, id_number, name)
		VALUES ('%s', '%s', 'second', 3, %d, %d, %d, '99010119800101001X', '王伟')`, trip, day, seat, from, to)
}

// StateOf returns the SQLSTATE of an error from Postgres, or else the error's text.
func StateOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return fmt.Sprint(err)
}

// ImportTrips imports three days of trips that are written as for testfeed.Files.
func (r Railway) ImportTrips(trips ...string) *importer.Summary {
	r.t.Helper()
	published, err := r.TryImport(trips...)
	require.NoError(r.t, err)
	r.CheckRuns()
	for _, source := range r.Sources {
		misplaced, err := source.Misplaced(r.t.Context(), false)
		require.NoError(r.t, err)
		assert.Zero(r.t, misplaced)
	}
	return published
}

// TryImport is ImportTrips for an import that may be refused. It checks nothing.
func (r Railway) TryImport(trips ...string) (*importer.Summary, error) {
	return importer.New(r.Cluster).ImportTimetable(r.t.Context(), testfeed.Timetable(r.t, Day0, PlanOf(r.t, 4), len(r.Sources), trips...), Day0, 3, nil)
}

// OnTrip runs SQL in the source that has a trip's run, and returns its SQLSTATE, or "" for success.
func (r Railway) OnTrip(tripID string, day rail.Date, sql string) string {
	r.t.Helper()
	_, trip, found := r.Catalog().Timetable.FindRun(tripID, day)
	require.True(r.t, found, "%s on %s", tripID, day)
	if err := r.Try(int(trip.Source), sql); err != nil {
		return StateOf(err)
	}
	return ""
}

// Sell sells a seat for the first leg of a run, and returns what OnTrip does.
func (r Railway) Sell(tripID string, day rail.Date, seat int) string {
	r.t.Helper()
	return r.OnTrip(tripID, day, Sale(tripID, day, seat, 1, 2))
}

// Everywhere is Texts over all the sources.
func (r Railway) Everywhere(sql string) (texts []string) {
	for source := range r.Sources {
		texts = append(texts, r.Texts(source, sql)...)
	}
	return texts
}

// On returns the railway of a cluster that a test has already opened.
func On(t *testing.T, cluster *source.Cluster) Railway { return Railway{cluster, t} }
