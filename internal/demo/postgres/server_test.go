package postgres_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
)

// ask runs statements and returns the last one's first value, if any.
func ask(t *testing.T, url, sql string) (string, error) {
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		return "", err
	}
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	if err != nil || len(results[len(results)-1].Rows) == 0 {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func TestRestartBackupAndStop(t *testing.T) {
	server := pgtest.Server(t, postgres.Options{Settings: map[string]string{"work_mem": "5MB"}})
	url, err := server.CreateDatabase(t.Context(), "shop")
	require.NoError(t, err)
	value := func(url, sql string) string {
		value, err := ask(t, url, sql)
		require.NoError(t, err)
		return value
	}
	assert.Equal(t, "logical 5MB", value(url, `CREATE TABLE t AS SELECT 1 n; SELECT current_setting('wal_level') || ' ' || current_setting('work_mem')`))
	_, err = ask(t, strings.Replace(url, "@", "x@", 1), `SELECT`)
	assert.ErrorContains(t, err, "password authentication failed")

	standby, err := server.Backup(t.Context(), true)
	require.NoError(t, err)
	require.NoError(t, standby.Resume())
	assert.Equal(t, "t", value(standby.URL("shop"), `SELECT pg_is_in_recovery()`))
	assert.Equal(t, "t", value(standby.URL("shop"), `SELECT pg_promote()`))

	value(url, `UPDATE t SET n = 2`)
	require.NoError(t, server.Restart())
	server.Crash()
	require.NoError(t, server.Resume())
	assert.Equal(t, "2", value(url, `SELECT n FROM t`))
	require.NoError(t, server.Replace(standby))
	assert.Equal(t, "1", value(url, `SELECT n FROM t`))

	require.NoError(t, server.Stop())
	assert.NoDirExists(t, server.DataDir())
}

func TestWrongBinaries(t *testing.T) {
	t.Setenv("SEATGRID_PG_BIN", t.TempDir())
	_, err := postgres.Start(t.Context(), postgres.Options{})
	assert.ErrorContains(t, err, "set it to the bin folder of Postgres 15 or later")
}

func TestDiesWithItsParent(t *testing.T) {
	const asParent = "SEATGRID_TEST_PARENT"
	if os.Getenv(asParent) != "" {
		server := pgtest.Server(t, postgres.Options{})
		fmt.Println(server.URL("postgres"), server.DataDir())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), asParent+"=1")
	_, err := parent.StdinPipe()
	require.NoError(t, err)
	out, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	url, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	require.DirExists(t, dir)

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoDirExists(c, dir) }, 20*time.Second, 20*time.Millisecond)
	_, err = ask(t, url, `SELECT`)
	assert.ErrorContains(t, err, "connection refused")
}
