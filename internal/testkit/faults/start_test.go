package faults_test

import (
	"fmt"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func TestInsertsThroughoutTheFirstStart(t *testing.T) {
	t.Parallel()
	r := shared(t)
	runs := r.runsOf(0)
	var next atomic.Int64
	stop := r.repeat(func() {
		n := int(next.Add(1))
		sale := testcluster.Sale{Run: runs[n%len(runs)], Seat: rail.Seat(n / len(runs)), From: 1, To: 2, Passenger: n}
		_, err := r.source.Pool.Exec(t.Context(), testcluster.InsertTicket, r.TicketArguments(sale)...)
		assert.NoError(t, err)
	})
	r.await(`SELECT count(*) > 0 FROM seatgrid.tickets`)
	r.start(1)
	stop()
	r.settles()
	transactions, err := r.journal()
	require.NoError(t, err)
	require.NotEmpty(t, transactions, "some sales came by the stream")
	require.Less(t, len(transactions), int(next.Load()), "and some by the snapshot")
}

func TestAnOpenTransactionThatBlocksTheSlotIsNamed(t *testing.T) {
	t.Parallel()
	r := private(t, map[string]string{"max_prepared_transactions": "1"})
	window := r.connect()
	r.on(window, `SET application_name = 'window 7'; BEGIN`)
	r.sellOn(window)
	r.AddNode()
	r.refuses(fmt.Sprintf(`backend %d (user postgres, application "window 7")`, window.PgConn().PID()))
	r.on(window, `PREPARE TRANSACTION 'sale'`)
	r.refuses("pg_prepared_xacts")
	r.on(window, `COMMIT PREPARED 'sale'`)
	r.settles()
}

func withUser(t *testing.T, dbURL, user string) string {
	u, err := url.Parse(dbURL)
	require.NoError(t, err)
	u.User = url.UserPassword(user, "secret")
	return u.String()
}

func TestStartUpNamesWhatTheServerLacks(t *testing.T) {
	t.Parallel()
	r := private(t, map[string]string{"wal_level": "replica", "max_replication_slots": "1"})
	refused := func(dbURL string, words ...string) {
		t.Helper()
		_, err := node.Start(t.Context(), []string{dbURL}, r.Config())
		for _, word := range words {
			require.ErrorContains(t, err, word)
		}
	}
	refused(r.URLs[0], "wal_level=replica", "ALTER SYSTEM SET wal_level = logical")

	r.server.Settings["wal_level"] = "logical"
	r.restart(r.server.Restart)
	r.exec(`CREATE ROLE clerk LOGIN PASSWORD 'secret' IN ROLE pg_read_all_data`)
	refused(withUser(t, r.URLs[0], "clerk"), "lacks the replication right", "ALTER ROLE clerk REPLICATION")

	r.exec(`SELECT pg_create_physical_replication_slot('forgotten')`)
	refused(r.URLs[0], "max_replication_slots=1", "pg_drop_replication_slot")

	r.exec(`SELECT pg_drop_replication_slot('forgotten')`)
	r.sell()
	r.start(1).answers()
}

func TestAPlainOwnerWithStrictDefaults(t *testing.T) {
	t.Parallel()
	server := pgtest.Server(t, pgtest.Options{})
	admin := prepare(t, testcluster.Options{URLs: []string{server.URL("postgres")}})
	admin.exec(`CREATE ROLE owner LOGIN REPLICATION PASSWORD 'secret'`)
	admin.exec(`CREATE DATABASE rail OWNER owner`)
	r := prepare(t, testcluster.Options{URLs: []string{withUser(t, server.URL("rail"), "owner")}})
	admin.exec(`ALTER ROLE owner SET default_transaction_isolation = serializable`)
	for _, limit := range value[[]string](t, admin, `
		SELECT array_agg(name) FROM pg_settings
		WHERE name IN ('statement_timeout', 'lock_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')`) {
		admin.exec(`ALTER ROLE owner SET ` + limit + ` = '1500ms'`)
	}

	// The slot is named as blocked only after two seconds, which is past every limit.
	blocker := admin.connect()
	admin.on(blocker, `BEGIN; SELECT pg_current_xact_id()`)
	r.sell()
	r.AddNode()
	r.refuses("the snapshot waits for the open transaction of backend")
	admin.on(blocker, `COMMIT`)
	r.start(1).answers()

	r.Stop(r.Listener(0))
	r.sell()
	r.answers()

	admin.exec(`ALTER ROLE owner NOREPLICATION`)
	admin.exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_replication`)
	r.sell()
	r.refuses("ALTER ROLE owner REPLICATION")
	admin.exec(`ALTER ROLE owner REPLICATION`)
	r.answers()
	require.Equal(t, 1, r.snapshots())

	_, err := r.source.DropSlot(t.Context())
	require.NoError(t, err)
	r.sell()
	r.settles()
}

func TestAnotherDateStyleAndTimeZone(t *testing.T) {
	t.Parallel()
	server := pgtest.Server(t, pgtest.Options{Settings: map[string]string{"DateStyle": "SQL,DMY", "TimeZone": "Pacific/Pago_Pago"}})
	// On 4 March, a day and a month that swap give another date.
	r := prepare(t, testcluster.Options{URLs: []string{server.URL("postgres")}, Now: testcluster.Midnight.AddDate(0, 0, 1)})
	var written string
	require.NoError(t, r.connect().QueryRow(t.Context(), `SELECT last_day::text FROM seatgrid.edition`).Scan(&written))
	require.Equal(t, "04/03/2031", written)
	r.sell()
	r.start(1)
	r.sell()
	r.Days = 2
	r.Import(r.Timetable)
	r.other++ // the same trip, on the day that the stream opened
	r.Sell(testcluster.Sale{Run: r.other, From: 1, To: 2})
	r.settles()
}
