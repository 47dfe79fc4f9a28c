package main

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc/follow/preflight"
	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

const railwaySchema = `
	CREATE ROLE reader LOGIN PASSWORD 'secret';
	CREATE SCHEMA app;
	CREATE TABLE app.station (code text PRIMARY KEY, title text);
	CREATE TABLE app.orders (region char(4), no bigint, train text, day date, origin text, PRIMARY KEY (region, no));
	CREATE TABLE app.item (id bigint PRIMARY KEY, region char(4), no bigint, place text, state int, document bytea) PARTITION BY RANGE (id);
	CREATE TABLE app.item_low PARTITION OF app.item FOR VALUES FROM (0) TO (1000);
	CREATE VIEW app.rides AS SELECT o.*, s.title FROM app.orders o JOIN app.station s ON s.code = o.origin;
	ALTER TABLE app.item ENABLE ROW LEVEL SECURITY;
	INSERT INTO app.station VALUES ('a', '北京南');
	INSERT INTO app.orders VALUES ('n', 1, 'G1', '2027-01-10', 'a'), ('n', 2, 'G1', '2027-03-01', 'a');
	INSERT INTO app.item SELECT id, 'n', no, place, 0, '11010519491231002X'
	FROM (VALUES (101, 1, '12F'), (102, 1, '99Z'), (103, 2, '1A'), (104, 1, '11010519491231002X')) v (id, no, place)`

const railwayMapping = `databases:
  north: URL
tickets:
  - query: |
      SELECT i.id AS ticket, o.region, o.no, o.train, o.day AS date, o.title AS "from", 'B' AS "to",
             'second' AS class, 2 AS coach, i.place AS seat, 'paid' AS status, i.document AS id_number
      FROM app.item i JOIN app.rides o ON o.region = i.region AND o.no = i.no; -- the end
    watch:
      app.item: {id: ticket}
      app.orders: {region: region, no: no}
    static: app.station
    write_back:
      entered: UPDATE app.item SET state = 20 WHERE id = $1
`

// followingCluster returns a cluster with the small feed and no nodes, and a shell for it.
func followingCluster(t *testing.T) (*source.Cluster, *timetable.Timetable, shell) {
	cluster := pgtest.Cluster(t, 1)
	feed, err := gtfs.ReadFS(feedtest.SmallFeed.FS(), nil)
	require.NoError(t, err)
	planText := strings.Replace(feedtest.SmallPlan, "trains:", "    - {class: standing, seats: 9, numbered: false}\ntrains:", 1)
	salesPlan, err := plan.Parse("plan.yaml", []byte(planText))
	require.NoError(t, err)
	_, tt, err := importer.New(cluster).Import(t.Context(), feed, importer.Options{Plan: salesPlan, First: new(feedtest.Day(t, "2027-01-10"))})
	require.NoError(t, err)
	return cluster, tt, shell{t, []string{"SEATGRID_DB=" + pgtest.URLs(cluster)[0]}}
}

func mappingFileOf(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "mapping.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// checkMapping returns the first database's report, and requires the exit status to agree with its faults.
func (s shell) checkMapping(text string) preflight.Report {
	stdout, stderr, err := s.run("follow", "check", "--json", mappingFileOf(s.t, text))
	require.NotEmpty(s.t, stdout, stderr)
	assert.NotContains(s.t, stdout+stderr, "11010519491231002")
	report := decode[[]preflight.Report](s.t, stdout)[0]
	assert.Equal(s.t, len(report.Faults) > 0, err != nil, stderr)
	return report
}

func TestFollowingIsCheckedSetAndStopped(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	cluster, _, sh := followingCluster(t)
	sh = sh.with("PGPASSWORD=secret")
	registry := state.RegistryOf(cluster)
	server := pgtest.Server(t, pgtest.Options{})
	address, err := server.CreateDatabase(ctx, "sales")
	require.NoError(t, err)
	// asOwner returns how many rows the last statement gave.
	asOwner := func(statements ...string) (rows int64) {
		owner, err := pgx.Connect(ctx, address)
		require.NoError(t, err)
		defer owner.Close(ctx)
		for _, sql := range statements {
			tag, err := owner.Exec(ctx, sql)
			require.NoError(t, err, sql)
			rows = tag.RowsAffected()
		}
		return rows
	}
	asOwner(railwaySchema)
	readerURL, err := url.Parse(address)
	require.NoError(t, err)
	readerURL.User = url.User("reader")
	good := strings.Replace(railwayMapping, "URL", readerURL.String(), 1)

	// The SQL that the check prints is all that the owner needs. The view can be seen only once its schema can.
	report := sh.checkMapping(good)
	assert.Equal(t, []string{
		"ALTER ROLE reader REPLICATION;", "GRANT USAGE ON SCHEMA app TO reader;", "GRANT SELECT ON app.item TO reader;",
		"CREATE PUBLICATION seatgrid FOR TABLE ONLY app.orders, app.item;",
	}, report.SQL)
	asOwner(report.SQL...)
	report = sh.checkMapping(good)
	assert.Equal(t, []string{"GRANT SELECT ON app.rides TO reader;", "ALTER ROLE reader BYPASSRLS;"}, report.SQL)
	asOwner(report.SQL...)

	report = sh.checkMapping(good)
	require.Empty(t, report.Faults)
	assert.Equal(t, preflight.Rows{Read: 4, Placed: 1, Problems: 2, Waiting: 1}, report.Rows)
	assert.Contains(t, report.Problems[0].Cause, `"99Z"`)
	assert.Equal(t, []string{"ticket 102 of app.item"}, report.Problems[0].Examples)
	assert.Equal(t, []string{"CREATE INDEX CONCURRENTLY ON app.item_low (region, no);", "GRANT UPDATE ON app.item TO reader;"}, report.AdvisedSQL)
	asOwner(report.AdvisedSQL...)
	assert.Empty(t, sh.checkMapping(good).Warnings)

	for _, c := range []struct{ old, text, fault string }{
		{"    static: app.station\n", "", "reads app.station but does not watch it"},
		{"i.place", "i.plaice", "line 6: Postgres refuses the query: column i.plaice does not exist"},
		{"AS status", "AS state", "needs a column called status"},
		{"{id: ticket}", "{no: no}", "only the primary key (id)"},
		{"{id: ticket}", "{id: no}", "are not in that table"},
		{"app.orders:", "app.rides:", "line 10: app.rides is not a table"},
		{"i.id AS ticket", "o.no AS ticket", "more than once"},
		{"2 AS coach", "convert_from(i.document, 'UTF8')::int AS coach", "a row's value made the statement fail"},
		{"SET state", "SET stait", "write_back"},
		{"tickets:", "  south: " + strings.Replace(readerURL.String(), "127.0.0.1", "localhost", 1) + "\ntickets:", "same database as north"},
	} {
		assert.Contains(t, sh.fails("follow", "set", mappingFileOf(t, strings.Replace(good, c.old, c.text, 1))), c.fault)
	}
	asOwner("ALTER PUBLICATION seatgrid DROP TABLE app.item", "ALTER PUBLICATION seatgrid SET (publish = 'insert', publish_via_partition_root)")
	report = sh.checkMapping(good)
	assert.Len(t, report.SQL, 2)
	asOwner(report.SQL...)

	server.Settings["max_slot_wal_keep_size"] = "-1"
	require.NoError(t, server.Restart())
	assert.Contains(t, sh.fails("follow", "set", mappingFileOf(t, good)), "max_slot_wal_keep_size")
	stored, err := registry.Mapping(ctx)
	require.NoError(t, err)
	assert.Zero(t, stored, "a refused mapping changes nothing")
	assert.Zero(t, asOwner("SELECT FROM pg_replication_slots"))

	sh.ok("follow", "set", "--allow-unlimited-wal", mappingFileOf(t, good))
	stored, err = registry.Mapping(ctx)
	require.NoError(t, err)
	assert.Equal(t, state.StoredMapping{Revision: 1, Name: "mapping.yaml", Text: []byte(good)}, stored)
	assert.JSONEq(t, "[]", sh.ok("follow", "problems", "--json"))

	// Another URL of the same database keeps the slot.
	slot := registry.FollowSlot("north")
	asOwner("SELECT pg_create_logical_replication_slot('" + slot + "', 'pgoutput')")
	sh.ok("follow", "set", "--allow-unlimited-wal", mappingFileOf(t, strings.Replace(good, "postgres://", "postgresql://", 1)))
	assert.EqualValues(t, 1, asOwner("SELECT FROM pg_replication_slots"))

	require.NoError(t, server.Halt())
	_, stderr, err := sh.run("follow", "stop")
	require.Error(t, err)
	assert.Contains(t, stderr, "pg_drop_replication_slot('"+slot+"')")
	stored, err = registry.Mapping(ctx)
	require.NoError(t, err)
	assert.Nil(t, stored.Text)
	require.NoError(t, server.Resume())
	sh.ok("follow", "stop")
	assert.Zero(t, asOwner("SELECT FROM pg_replication_slots"))
}

// This test is not parallel, because legacy.Install sets PGPASSWORD.
func TestTheLegacyApplicationsPassTheCheck(t *testing.T) {
	_, tt, sh := followingCluster(t)
	for _, shape := range legacy.Shapes {
		options := legacy.Options{Shape: shape, Timetable: tt, First: feedtest.Day(t, "2027-01-10"), Days: 2}
		app, err := legacy.Install(t.Context(), pgtest.Databases(t, 1), options)
		require.NoError(t, err)
		t.Cleanup(app.Close)
		require.NoError(t, app.Fill(t.Context(), 500, 1))
		report := sh.checkMapping(app.Mapping())
		assert.Empty(t, report.Faults, shape)
		assert.Empty(t, report.Warnings, shape)
		assert.Equal(t, preflight.Rows{Read: 500, Placed: 500}, report.Rows, shape)
	}
}
