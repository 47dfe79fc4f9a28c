package faults_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// awaitTrouble waits until the first node lists a trouble of a kind, and returns its status.
func (r *rig) awaitTrouble(kind, text string) (status wire.Status) {
	r.t.Helper()
	testcluster.Await(r.t, func(t *assert.CollectT) {
		status = r.Nodes[0].Status(context.Background())
		require.True(t, slices.ContainsFunc(status.Troubles, func(trouble wire.Trouble) bool {
			return trouble.Kind == kind && strings.Contains(trouble.What+"; "+trouble.Action, text)
		}), "%+v", status.Troubles)
	})
	return status
}

func (r *rig) awaitNoTroubles() {
	r.t.Helper()
	testcluster.Await(r.t, func(t *assert.CollectT) { require.Empty(t, r.Nodes[0].Status(context.Background()).Troubles) })
}

func TestLostNodesStayListedUntilRetired(t *testing.T) {
	t.Parallel()
	r := shared(t).start(3)
	registry := state.RegistryOf(r.Store)
	require.ErrorContains(t, registry.Retire(t.Context(), string(r.Nodes[0].Grid.Address())), "is running")
	require.ErrorContains(t, registry.Retire(t.Context(), "127.0.0.1:1"), "no node has")
	r.await(`SELECT bool_and(has_peers) FROM seatgrid.nodes`)
	var lost []string
	for _, n := range r.Nodes[1:] {
		lost = append(lost, string(n.Grid.Address()))
		r.Stop(n)
	}
	for _, address := range lost {
		r.awaitTrouble("lost_node", "seatgrid nodes retire "+address)
	}
	r.answers()
	status := r.awaitTrouble("copies", "is lost")
	assert.False(t, status.Healthy)
	assert.Len(t, status.Nodes, 3)

	for _, address := range lost {
		require.NoError(t, registry.Retire(t.Context(), address))
	}
	r.awaitNoTroubles()
	assert.Len(t, r.Nodes[0].Status(t.Context()).Nodes, 1)
}

func TestColumnOptionsNeedNoSnapshot(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	for _, ddl := range []string{
		`GRANT SELECT (status) ON seatgrid.tickets TO PUBLIC`,
		`ALTER TABLE seatgrid.tickets ALTER status SET STATISTICS 500, ALTER status SET DEFAULT 'paid'`,
		`GRANT SELECT (status) ON seatgrid.runs TO PUBLIC; GRANT SELECT (version) ON seatgrid.edition TO PUBLIC`,
		`ANALYZE seatgrid.tickets`,
	} {
		r.sell()
		r.exec(ddl)
		r.exec(refundOne)
		r.answers()
	}
	r.awaitNoTroubles()
	require.Equal(t, 1, r.snapshots())

	t.Log("a rewrite of values is still noticed, also once the witness is gone")
	for _, ddl := range []string{`SELECT`, `DROP STATISTICS seatgrid.tickets_witness`} {
		r.exec(ddl)
		r.sell()
		r.answers()
		r.exec(`ALTER TABLE seatgrid.tickets ALTER status TYPE text USING 'refunded'`)
		r.source.Pool.Reset()
		r.answers()
	}
}

func TestAServerThatIsShortOfConnectionsAndTime(t *testing.T) {
	t.Parallel()
	r := private(t, map[string]string{"max_connections": "30", "max_slot_wal_keep_size": "-1"})
	admin := r.connect()
	r.sell()
	r.on(admin, `ALTER ROLE postgres SET statement_timeout = 1`)
	n := r.start(1).Nodes[0]
	r.RequireVerified(t)
	r.on(admin, `ALTER ROLE postgres RESET statement_timeout`)
	status := r.awaitTrouble("unlimited_wal", "ALTER SYSTEM SET max_slot_wal_keep_size")
	assert.True(t, status.Healthy, status.Verdict)
	assert.Contains(t, status.Verdict, "max_slot_wal_keep_size")

	for {
		conn, err := pgx.Connect(t.Context(), r.URLs[0])
		if source.SQLState(err) == pgerrcode.TooManyConnections {
			break
		}
		require.NoError(t, err)
		t.Cleanup(func() { source.Hangup(conn.PgConn()) })
	}
	var calls errgroup.Group
	pool := n.Cluster.First().Pool
	for range 20 {
		calls.Go(func() error { return pool.QueryRow(t.Context(), `SELECT pg_sleep(0.02)`).Scan(nil) })
		calls.Go(func() error {
			batch := &pgx.Batch{}
			batch.Queue(`SELECT pg_sleep(0.02)`)
			return pool.SendBatch(t.Context(), batch).Close()
		})
	}
	document, _ := simulate.Passenger(1)
	trip, _ := r.Timetable.Run(r.run)
	for range 10 {
		reply := testcluster.Call(t, http.MethodPost, n.URL+"/v1/gates/check", r.Keys[state.RoleGate], map[string]string{
			"id_type": document.Type, "id_number": document.Number, "station": r.Timetable.Stations[trip.Calls[0].Station].ID, "direction": "entry",
		})
		assert.Equal(t, http.StatusOK, reply.Status, "%s", reply.Body)
	}
	require.NoError(t, calls.Wait())
	r.awaitTrouble("connections", "max_connections")
}

func TestAPoolerIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	pooler, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer pooler.Close()
	go func() {
		conn, err := pooler.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		backend := pgproto3.NewBackend(conn, conn)
		_, _ = backend.ReceiveStartupMessage()
		// This is how PgBouncer answers.
		backend.Send(&pgproto3.ErrorResponse{
			Severity: "FATAL", Code: pgerrcode.ProtocolViolation, Message: "unsupported startup parameter: default_transaction_isolation",
		})
		_ = backend.Flush()
	}()
	_, err = source.Open(t.Context(), []string{fmt.Sprintf("postgres://seatgrid@%s/rail?sslmode=disable", pooler.Addr())})
	require.ErrorContains(t, err, "is a connection pooler")
	require.ErrorContains(t, err, "point --db at Postgres itself")
}

func hostOf(t *testing.T, server *postgres.Server) string {
	address, err := url.Parse(server.URL("postgres"))
	require.NoError(t, err)
	return address.Host
}

func TestTheSlotOfAFormerPrimaryIsDropped(t *testing.T) {
	t.Parallel()
	r := private(t, nil)
	former := r.server
	next, err := former.Backup(t.Context(), true)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, next.Stop()) })
	require.NoError(t, next.Resume())
	bothHosts := strings.Replace(r.URLs[0], hostOf(t, former), hostOf(t, former)+","+hostOf(t, next), 1)
	r.URLs = []string{bothHosts + "&target_session_attrs=read-write"}
	r.start(1)

	require.NoError(t, former.Halt())
	promoted, err := pgx.Connect(t.Context(), next.URL("postgres"))
	require.NoError(t, err)
	defer source.Hangup(promoted.PgConn())
	r.on(promoted, `SELECT pg_promote()`)

	t.Log("while the former primary is no standby, its slot is reported")
	former.Settings["default_transaction_read_only"] = "on"
	r.restart(former.Resume)
	r.awaitTrouble("forgotten_slot", hostOf(t, former))

	t.Log("once it is one, the slot goes")
	require.NoError(t, former.Halt())
	require.NoError(t, os.WriteFile(filepath.Join(former.DataDir(), "standby.signal"), nil, 0o644))
	r.restart(former.Resume)
	r.await(`SELECT pg_is_in_recovery() AND NOT EXISTS (SELECT FROM pg_replication_slots)`)
	r.awaitNoTroubles()
}

// pgUpgrade moves a halted server's data into a new cluster of the same version.
func pgUpgrade(t *testing.T, server *postgres.Server, bin string) {
	run := func(program string, args ...string) {
		output, err := server.Command(t.Context(), program, args...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	old, fresh := server.DataDir(), server.DataDir()+".new"
	run("initdb", "--pgdata", fresh, "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	require.NoError(t, os.WriteFile(filepath.Join(old, "pg_hba.conf"), []byte("local all all trust\n"), 0o600))
	const settings = "-c wal_level=logical"
	run("pg_upgrade", "--old-bindir", bin, "--old-datadir", old, "--new-datadir", fresh,
		"--old-options", settings, "--new-options", settings, "--username=postgres", "--no-sync")
	require.NoError(t, os.RemoveAll(old))
	require.NoError(t, os.Rename(fresh, old))
}

// pg_upgrade checks the slots of Postgres 17 and later, so going from 18 to 18 meets the same check.
func TestTheStepsForPgUpgrade(t *testing.T) {
	t.Parallel()
	bin := postgres18(t)
	server := pgtest.Server(t, pgtest.Options{Bin: bin})
	r := prepare(t, testcluster.Options{URLs: []string{server.URL("postgres")}}).start(1)
	r.sell()
	r.Nodes[0].Drain()
	r.Close()
	r.sell()

	_, err := r.source.DropSlot(t.Context()) // as `seatgrid cdc retire` does
	require.NoError(t, err)
	require.NoError(t, server.Halt())
	pgUpgrade(t, server, bin)
	r.restart(server.Resume)

	r.migrate()
	r.start(1).sell()
	r.settles()
	r.awaitNoTroubles()
}
