package faults_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// postgres18 returns the folder of Postgres 18's programs, or skips the test.
func postgres18(t *testing.T) string {
	bin := os.Getenv("SEATGRID_PG18_BIN")
	if bin == "" {
		t.Skip("set SEATGRID_PG18_BIN to the bin folder of Postgres 18, as .ci/run does")
	}
	return bin
}

func TestStoredGeneratedColumnsOnPostgres18(t *testing.T) {
	t.Parallel()
	server := pgtest.Server(t, pgtest.Options{Bin: postgres18(t)})
	r := prepare(t, testcluster.Options{URLs: []string{server.URL("postgres")}})
	require.GreaterOrEqual(t, value[int](t, r, `SELECT current_setting('server_version_num')::int`), 180000)

	t.Log("migrate is enough, with no node running")
	r.exec(`ALTER TABLE seatgrid.tickets ADD legs int GENERATED ALWAYS AS (to_stop - from_stop) STORED`)
	r.sell()
	r.exec(refundOne)

	t.Log("a node is enough, as after pg_upgrade from a version without the setting")
	r.exec(`ALTER PUBLICATION seatgrid SET (publish_generated_columns = none)`)
	r.start(1)
	r.sell()
	r.exec(refundOne)
	r.answers()

	t.Log("columns can be added while it streams")
	r.exec(`ALTER TABLE seatgrid.tickets ADD shouted text GENERATED ALWAYS AS (upper(name)) STORED;
		ALTER TABLE seatgrid.runs ADD legs int GENERATED ALWAYS AS (stops - 1) STORED`)
	r.sell()
	r.sell()
	r.exec(refundOne)
	r.exec(`UPDATE seatgrid.runs SET status = 'cancelled' WHERE id = $1`, r.other)
	r.settles()
	require.Equal(t, 1, r.snapshots())
}
