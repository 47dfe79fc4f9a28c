package follow_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/setup"
	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const dropSlot = `
	SELECT pg_terminate_backend(active_pid, 5000), pg_drop_replication_slot(slot_name) FROM pg_replication_slots`

func TestDDLNeverGivesAWrongAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t, legacy.Partitioned, testcluster.Options{}, "sales")
	everything := func(string) bool { return true }

	t.Log("a new column or index is followed with no load")
	before, err := mirror.Mirror{Cluster: r.Store, Database: "db1"}.Stored(t.Context())
	require.NoError(t, err)
	r.exec(`ALTER TABLE sales.ticket ADD COLUMN remark text DEFAULT 'none'; CREATE INDEX ON sales.ticket (booking)`)
	r.sell(5)
	r.requireRight()
	after, err := mirror.Mirror{Cluster: r.Store, Database: "db1"}.Stored(t.Context())
	require.NoError(t, err)
	require.Equal(t, before.Lineage, after.Lineage)

	for _, sql := range []string{
		`UPDATE sales.ticket SET serial = serial || 'x' WHERE booking % 7 = 0 AND travel_day <> '` + (r.First + 1).String() + `'`,
		`BEGIN; ALTER PUBLICATION seatgrid DROP TABLE sales.ticket; UPDATE sales.ticket SET phase = 'X' WHERE seat_no % 2 = 0;
		 ALTER PUBLICATION seatgrid ADD TABLE sales.ticket; COMMIT`,
		`ALTER TABLE sales.ticket ALTER phase TYPE text USING CASE WHEN seat_no % 3 = 0 THEN 'X' ELSE phase END`,
		`TRUNCATE sales.ticket`,
	} {
		t.Log(sql)
		r.sell(3)
		r.exec(sql)
		r.requireRight()
		r.requireSameRows()
	}

	for _, fault := range []struct{ make, cause, mend string }{
		{`ALTER TABLE sales.ticket RENAME voided_at TO gone_at`, "voided_at", `ALTER TABLE sales.ticket RENAME gone_at TO voided_at`},
		{`ALTER PUBLICATION seatgrid DROP TABLE sales.ticket`, "publication", `ALTER PUBLICATION seatgrid ADD TABLE sales.ticket`},
	} {
		t.Log(fault.make)
		r.exec(fault.make)
		r.exec(`UPDATE sales.ticket SET phase = CASE phase WHEN 'X' THEN 'I' ELSE 'X' END`)
		require.Equal(t, http.StatusServiceUnavailable, r.ask(t, r.rides[0]).Status)
		r.awaitFault(fault.cause)
		_, err := r.Nodes[0].Follower.Verify(t.Context(), everything, false)
		require.ErrorContains(t, err, fault.cause)
		r.exec(fault.mend)
		r.requireRight()
		r.sell(2)
	}

	t.Log("an error that quotes a row is not repeated")
	r.exec(`CREATE OR REPLACE FUNCTION sales.reveal(secret bytea) RETURNS text LANGUAGE sql STABLE RETURN ('Jane Doe' || secret::text)::int::text`)
	r.awaitFault("a row's value")
	require.NotContains(t, r.status(t)[0].Fault, "Jane")
}

func TestRecoveryFromTheRailwaysServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, legacy.Sharded, testcluster.Options{Sources: 2}, "sales")

	t.Log("commits that are not flushed, and a transaction that stays open")
	open, err := r.app.Databases[0].Pool.Begin(t.Context())
	require.NoError(t, err)
	r.exec(`BEGIN; SET LOCAL synchronous_commit = off; UPDATE app.item_0 SET state = 30; COMMIT`)
	_, err = open.Exec(t.Context(), `CREATE TABLE filler AS SELECT generate_series(1, 1000)`)
	require.NoError(t, err)
	r.requireRight()
	r.requireSameRows()
	require.NoError(t, open.Rollback(t.Context()))

	t.Log("the follower does not stand in for a synchronous standby, and reads the commit once it is visible")
	r.demandStandbys("*")
	committed := make(chan error, 1)
	go func() {
		_, err := r.app.Databases[0].Pool.Exec(context.WithoutCancel(t.Context()), `UPDATE app.orders_1 SET closed = true`)
		committed <- err
	}()
	r.await(`SELECT EXISTS (SELECT FROM pg_stat_activity a, pg_stat_replication r WHERE wait_event = 'SyncRep' AND reply_time > query_start + '1s')`)
	r.requireRight()
	require.Empty(t, committed)
	r.demandStandbys("")
	require.NoError(t, <-committed)
	r.requireSameRows()

	t.Log("a row that cannot be placed is counted until it is corrected")
	r.exec(`UPDATE app.item_2 SET car = car + 900, state = 10 WHERE id = (SELECT min(id) FROM app.item_2 WHERE NOT deleted)`)
	testcluster.Await(t, func(t *assert.CollectT) {
		assert.EqualValues(t, 1, r.Nodes[0].Status(r.t.Context()).Followed[0].Problems)
	})
	r.requireSameRows()
	r.exec(`UPDATE app.item_2 SET car = car - 900 WHERE car > 900`)
	testcluster.Await(t, func(t *assert.CollectT) { assert.Zero(t, r.status(t)[0].Problems) })

	t.Log("a gate mark goes with a ticket that moves to a train of another source")
	r.requireMarkToMove()

	t.Log("the slot moves on, and is made again when it is lost")
	r.exec(`SELECT pg_switch_wal(); CREATE TABLE written AS SELECT pg_current_wal_lsn() AS lsn`)
	r.await(`SELECT confirmed_flush_lsn >= lsn FROM pg_replication_slots, written`)
	r.exec(dropSlot)
	r.sell(10)
	r.requireRight()

	t.Log("a standby that lacks the last sales is promoted")
	standby, err := r.server.Backup(t.Context(), false)
	require.NoError(t, err)
	r.sell(3)
	r.requireRight()
	require.NoError(t, r.server.Replace(standby))
	r.app.Databases[0].Pool.Reset()
	r.requireRight()
	r.requireSameRows()
}

// requireMarkToMove marks a ticket of the first source, and gives it the ride and seat of one in the second.
func (r *rig) requireMarkToMove() {
	var moved, model struct{ table, key string }
	const anyTicket = `SELECT part, key FROM seatgrid.followed_tickets WHERE status = 'paid' ORDER BY id LIMIT 1`
	require.NoError(r.t, r.Store.Sources[0].Pool.QueryRow(r.t.Context(), anyTicket).Scan(&moved.table, &moved.key))
	require.NoError(r.t, r.Store.Sources[1].Pool.QueryRow(r.t.Context(), anyTicket).Scan(&model.table, &model.key))
	r.Exec(0, `
		WITH marked AS (UPDATE seatgrid.followed_tickets SET mark = 'collected' WHERE (part, key) = ($1, $2) RETURNING *)
		INSERT INTO seatgrid.followed_marks (database, part, key, step, document, due_at)
		SELECT database, part, key, mark, document, NULL FROM marked`, moved.table, moved.key)
	ordersOf := strings.NewReplacer("item", "orders").Replace
	r.exec(fmt.Sprintf(`
		INSERT INTO %[3]s SELECT -1, buyer, train_no, ride_date, from_name, to_name FROM %[6]s o JOIN %[4]s i ON order_id = o.id WHERE i.id = %[5]s;
		UPDATE %[1]s SET (order_id, class_name, car, place) = (SELECT -1, class_name, car, place FROM %[4]s WHERE id = %[5]s) WHERE id = %[2]s;
		DELETE FROM %[4]s WHERE id = %[5]s`,
		moved.table, moved.key, ordersOf(moved.table), model.table, model.key, ordersOf(model.table)))
	r.requireSameRows()
	require.Equal(r.t, 1, r.tickets(r.t, `mark = 'collected' AND (SELECT number FROM seatgrid.source) = 1`))
}

// demandStandbys returns once the server's commits obey a synchronous_standby_names.
func (r *rig) demandStandbys(names string) {
	r.exec(fmt.Sprintf(`ALTER SYSTEM SET synchronous_standby_names = '%s'`, names))
	r.exec(`SELECT pg_reload_conf()`)
	r.await(fmt.Sprintf(`SELECT current_setting('synchronous_standby_names') = '%s'`, names))
	r.exec(`CHECKPOINT`) // the checkpointer is what tells commits to wait
}

func TestChangesOnSeatgridsSide(t *testing.T) {
	t.Parallel()
	r := newRig(t, legacy.Sharded, testcluster.Options{Nodes: 2}, "north", "south")

	t.Log("each node follows one database, and one takes over from the other")
	testcluster.Await(t, func(t *assert.CollectT) {
		assert.Len(t, r.Nodes[0].Follower.Leading(), 1)
		assert.Len(t, r.Nodes[1].Follower.Leading(), 1)
	})
	r.Stop(r.Nodes[1])
	r.sell(10)
	r.requireRight()

	t.Log("rows wait for their day to open")
	require.Positive(t, r.status(t)[0].Waiting)
	r.SetNow(r.Now().AddDate(0, 0, 1))
	testcluster.Await(t, func(t *assert.CollectT) {
		for _, status := range r.status(t) {
			assert.Zero(t, status.Waiting)
		}
	})
	r.requireSameRows()

	t.Log("verify finds a damaged, a missing and a surplus ticket, and mends them")
	r.Exec(0, `
		UPDATE seatgrid.followed_tickets SET fare_hundredths = -1 WHERE id = (SELECT min(id) FROM seatgrid.followed_tickets);
		UPDATE seatgrid.followed_tickets SET key = '-1' WHERE id = (SELECT max(id) FROM seatgrid.followed_tickets)`)
	report, err := r.Nodes[0].Verify(t.Context(), true, func(int, int) {})
	require.NoError(t, err)
	require.Equal(t, 3, report.Differing, report.Differences)
	require.True(t, report.Mended)
	r.requireSameRows()

	t.Log("a mapping that fails on its rows leaves the former one in use")
	text := r.app.Mapping()
	r.set(strings.Replace(text, "i.car AS coach", "i.car / (i.id - i.id) AS coach", 1))
	testcluster.Await(t, func(t *assert.CollectT) { assert.NotEmpty(t, r.status(t)[0].Warning) })
	r.sell(5)
	r.requireRight()

	t.Log("a slow scan gives way to the railway's DDL, which sales would queue behind")
	r.set(strings.Replace(text, "WHERE NOT i.deleted", "WHERE NOT i.deleted AND pg_sleep(5 + 0 * i.id)::text = ''", 1))
	r.await(`SELECT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database())`)
	r.exec(`BEGIN; SET LOCAL lock_timeout = '10s'; LOCK app.item_0; COMMIT`)
	testcluster.Await(t, func(t *assert.CollectT) { assert.Contains(t, r.status(t)[0].Warning, "waited for its table") })

	t.Log("the ticket column changes its type, and changes back")
	r.set(strings.NewReplacer("i.id AS ticket", "'T' || i.id AS ticket, i.id AS item", "{id: ticket}", "{id: item}").Replace(text))
	testcluster.Await(t, func(t *assert.CollectT) { assert.Zero(t, r.tickets(t, `key NOT LIKE 'T%'`)) })
	r.sell(10)
	r.requireRight()

	t.Log("a changed mapping is loaded while the railway sells")
	r.set(strings.Replace(text, "i.price * 100", "7", 1))
	testcluster.Await(t, func(t *assert.CollectT) {
		r.sell(2)
		assert.Zero(t, r.tickets(t, `fare_hundredths <> 7`))
	})
	r.requireRight()
	r.requireSameRows()

	t.Log("stopping leaves nothing on either side")
	_, err = setup.Stop(t.Context(), r.Store)
	require.NoError(t, err)
	require.Zero(t, r.tickets(t, `true`))
	r.await(`SELECT NOT EXISTS (SELECT FROM pg_replication_slots) AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE usename = '` + legacy.Reader + `')`)
}
