package source_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
)

func TestMigrateNumbersSourcesOnce(t *testing.T) {
	ctx, urls := t.Context(), pgtest.Databases(t, 4)
	a, b, c, foreign := urls[0], urls[1], urls[2], urls[3]
	openError := func(urls ...string) error {
		_, err := source.Open(ctx, urls)
		return err
	}
	assert.ErrorContains(t, openError(a), "seatgrid migrate")
	assert.ErrorContains(t, source.Migrate(ctx, []string{a, a + "&application_name=twin"}), "given twice")

	var group errgroup.Group
	for range 3 {
		group.Go(func() error { return source.Migrate(ctx, []string{b, a}) })
	}
	require.NoError(t, group.Wait())
	before := testdb.On(t, pgtest.Open(t, []string{a, b}))
	before.Import(testdb.Day0, 2, "G1 AB 0")
	other := pgtest.Open(t, []string{foreign})

	r := testdb.On(t, pgtest.Open(t, []string{c, a, b}))
	assert.Equal(t, []string{b, a, c}, pgtest.URLs(r.Cluster))
	assert.Equal(t, before.DocumentKey(), r.DocumentKey())
	assert.NotEqual(t, other.DocumentKey(), r.DocumentKey())
	assert.NotEqual(t, r.DeriveKey("one"), r.DeriveKey("another"))
	assert.ErrorContains(t, importer.New(before.Cluster).Roll(ctx, nil, testdb.Noon(testdb.Day0)), "start it again with every --db")
	r.Roll(testdb.Day0)

	r.Import(testdb.Day0, 2, "G1 AB 2")
	r.Exec(2, testdb.Sale("G1", testdb.Day0, 1, 1, 2))
	assert.Equal(t, []string{"562949953421313"}, r.Texts(2, `SELECT id::text FROM seatgrid.tickets`))

	for want, urls := range map[string][]string{
		"different seatgrid clusters": {a, b, c, foreign},
		"source 3 (last at":           {a, b},
		"is source 2 of its cluster, and the first database is missing": {a},
	} {
		assert.ErrorContains(t, source.Migrate(ctx, urls), want)
		assert.ErrorContains(t, openError(urls...), want)
	}
	assert.ErrorContains(t, openError(a, b, c, c), "both source 3")
	first, err := source.OpenFirst(ctx, []string{b})
	require.NoError(t, err)
	assert.Equal(t, r.DocumentKey(), first.DocumentKey())
	first.Close()

	r.Exec(1, `INSERT INTO seatgrid.migrations (version_id, is_applied) VALUES (999, true)`)
	assert.ErrorContains(t, openError(a, b, c), "upgrade seatgrid")
	assert.ErrorContains(t, source.Migrate(ctx, []string{a, b, c}), "upgrade seatgrid")
	r.Exec(1, `DELETE FROM seatgrid.migrations WHERE version_id > 0`)
	assert.ErrorContains(t, openError(a, b, c), "run `seatgrid migrate`")
}

func TestErrorsHidePasswords(t *testing.T) {
	_, address, _ := strings.Cut(pgtest.Databases(t, 1)[0], "@")
	for _, url := range []string{
		"postgres://postgres:hunter2@" + address,
		"postgres://postgres:hunter2%zz@" + address,
		"postgres://postgres:a@hunter2@" + address,
		"postgres://postgres:hunter2@" + address + "&pool_max_conns=many",
	} {
		_, err := source.Open(t.Context(), []string{url})
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestOpenWhileSourcesAreDown(t *testing.T) {
	ctx, server := t.Context(), pgtest.Server(t, pgtest.Options{})
	second, err := server.CreateDatabase(ctx, "second")
	require.NoError(t, err)
	urls := []string{pgtest.Databases(t, 1)[0], second, server.URL("postgres")}
	require.NoError(t, source.Migrate(ctx, urls))
	require.NoError(t, server.Halt())

	cluster, err := source.Open(ctx, []string{urls[2], urls[1], urls[0]})
	require.NoError(t, err)
	defer cluster.Close()
	assert.Equal(t, urls, pgtest.URLs(cluster))
	require.NoError(t, server.Resume())
	r := testdb.On(t, cluster)
	r.Exec(1, `UPDATE seatgrid.source SET cluster_id = 'another'`)
	r.Sources[1].Pool.Reset()
	assert.ErrorContains(t, r.Try(1, `SELECT`), "is source 2 of cluster another, not source 2 of")
	assert.NoError(t, r.Try(2, `SELECT`))
}

func TestMigrateMends(t *testing.T) {
	const captured = `
		SELECT concat_ws(' ', tablename, cardinality(attnames) = relnatts, rowfilter, relreplident,
		                 pubinsert, pubupdate, pubdelete, pubtruncate, pubviaroot)
		FROM pg_publication_tables JOIN pg_publication USING (pubname) JOIN pg_class c ON c.oid = ('seatgrid.' || tablename)::regclass ORDER BY 1`
	const rowVersions = `
		SELECT xmin::text FROM pg_publication UNION ALL SELECT xmin::text FROM pg_publication_rel UNION ALL
		SELECT xmin::text FROM pg_trigger UNION ALL SELECT xmin::text FROM pg_sequence UNION ALL
		SELECT xmin::text FROM pg_class WHERE relnamespace = 'seatgrid'::regnamespace`
	replace := func(definition string) string {
		return `ALTER TABLE seatgrid.tickets RENAME TO old; CREATE TABLE seatgrid.tickets ` + definition + `;
			INSERT INTO seatgrid.tickets SELECT * FROM seatgrid.old; DROP TABLE seatgrid.old`
	}
	r := testdb.NewRailway(t, 1, "G1 ABC 0")
	want := r.Texts(0, captured)
	require.Equal(t, r.Texts(0, `SELECT unnest(seatgrid.published_tables()) || ' t f t t t t t' ORDER BY 1`), want)
	require.Contains(t, want, "tickets t f t t t t t")
	r.Exec(0, testdb.Sale("G1", testdb.Day0, 1, 1, 3))
	for _, damage := range []string{
		`DROP PUBLICATION seatgrid`,
		`DROP PUBLICATION seatgrid; CREATE PUBLICATION seatgrid FOR ALL TABLES`,
		`ALTER PUBLICATION seatgrid DROP TABLE seatgrid.tickets`,
		`ALTER PUBLICATION seatgrid SET (publish = 'insert')`,
		`ALTER PUBLICATION seatgrid SET TABLE seatgrid.tickets WHERE (coach = 1), seatgrid.runs, seatgrid.edition`,
		`ALTER PUBLICATION seatgrid SET TABLE seatgrid.tickets (id), seatgrid.runs, seatgrid.edition`,
		`ALTER TABLE seatgrid.tickets REPLICA IDENTITY DEFAULT, DISABLE TRIGGER place_ticket`,
		replace(`(LIKE seatgrid.old INCLUDING ALL)`),
		replace(`(LIKE seatgrid.old INCLUDING DEFAULTS) PARTITION BY RANGE (service_date);
			CREATE TABLE seatgrid.early PARTITION OF seatgrid.tickets FOR VALUES FROM ('2024-01-01') TO ('2024-03-02');
			CREATE TABLE seatgrid.late PARTITION OF seatgrid.tickets DEFAULT`),
	} {
		r.Exec(0, damage)
		require.NoError(t, source.Migrate(t.Context(), pgtest.URLs(r.Cluster)), damage)
		assert.Equal(t, want, r.Texts(0, captured), damage)
		assert.Equal(t, "23P01", testdb.StateOf(r.Try(0, testdb.Sale("G1", testdb.Day0, 1, 2, 3))), damage)
		r.Exec(0, testdb.Sale("G1", testdb.Day0+1, 1, 1, 3))
		assert.Equal(t, "23P01", testdb.StateOf(r.Try(0, testdb.Sale("G1", testdb.Day0+1, 1, 2, 3))), damage)
		r.Exec(0, `DELETE FROM seatgrid.tickets WHERE service_date = $1`, (testdb.Day0 + 1).UTC())

		before := r.Texts(0, rowVersions)
		require.NoError(t, source.Migrate(t.Context(), pgtest.URLs(r.Cluster)))
		assert.ElementsMatch(t, before, r.Texts(0, rowVersions), "a repeat touches nothing, after "+damage)
	}
	assert.Equal(t, []string{"f", "f"}, r.Texts(0, `SELECT relreplident::text FROM pg_class WHERE relname IN ('early', 'late')`))
}
