package faults_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const (
	refundOne = `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = (SELECT max(id) FROM seatgrid.tickets WHERE status = 'paid');`
	// moveOne changes a ticket's class, which only the trigger turns into another seat_index.
	moveOne = `
		UPDATE seatgrid.tickets t SET (class, coach) = (
			SELECT class, coach FROM seatgrid.run_coaches c WHERE c.trip_id = t.trip_id ORDER BY c.class = t.class, coach LIMIT 1)
		WHERE id = (SELECT max(id) FROM seatgrid.tickets);`
)

func TestHarmlessDDLNeedsNoSnapshot(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	for _, ddl := range []string{
		`ALTER TABLE seatgrid.tickets ADD note text DEFAULT 'none', ADD rights aclitem DEFAULT 'postgres=r/postgres'`, // it has no binary form
		`ALTER TABLE seatgrid.tickets ADD luck float8 DEFAULT random()`,                                               // rewrites the table
		`ALTER TABLE seatgrid.tickets DROP note, DROP collect_request`,
		`VACUUM FULL seatgrid.tickets`,
		`BEGIN; ALTER TABLE seatgrid.tickets RENAME TO aside; UPDATE seatgrid.aside SET status = 'expired';
		 ALTER TABLE seatgrid.aside RENAME TO tickets; COMMIT`,
	} {
		r.sell()
		r.exec(ddl)
		r.source.Pool.Reset()
		r.answers()
		r.sell()
		r.exec(refundOne)
		r.answers()
	}
	r.migrate()
	r.settles()
	require.Equal(t, 1, r.snapshots())
}

func TestBrokenCaptureIsRefusedUntilMended(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	for _, broken := range []struct{ sql, cause string }{
		{`ALTER TABLE seatgrid.tickets REPLICA IDENTITY DEFAULT;` + refundOne, "lacks REPLICA IDENTITY FULL"},
		{`ALTER PUBLICATION seatgrid DROP TABLE seatgrid.tickets;` + refundOne, "is not in publication seatgrid"},
		{`ALTER PUBLICATION seatgrid SET (publish = 'insert');` + refundOne, "leaves out some operations"},
		{`ALTER PUBLICATION seatgrid SET TABLE seatgrid.runs, seatgrid.edition, seatgrid.tickets WHERE (id < 0);` + refundOne, "unfiltered"},
		{`DROP PUBLICATION seatgrid;` + refundOne, "publication seatgrid is missing"},
		{`ALTER TABLE seatgrid.tickets DISABLE TRIGGER place_ticket;` + moveOne, "trigger place_ticket"},
		{`DROP TRIGGER place_ticket ON seatgrid.tickets;` + moveOne, "trigger place_ticket"},
		{`CREATE TABLE seatgrid.fresh (LIKE seatgrid.tickets INCLUDING ALL); INSERT INTO seatgrid.fresh SELECT * FROM seatgrid.tickets;
		  DROP TABLE seatgrid.tickets; ALTER TABLE seatgrid.fresh RENAME TO tickets;` + refundOne, "is not in publication seatgrid"},
	} {
		t.Log(broken.sql)
		r.sell()
		r.exec(broken.sql)
		r.refuses(broken.cause)
		r.refuses("seatgrid migrate")
		r.migrate()
		r.answers()
	}
	r.exec(`CREATE TABLE seatgrid.heir () INHERITS (seatgrid.tickets)`)
	r.refuses("inherits from seatgrid.tickets")
	r.exec(`DROP TABLE seatgrid.heir`)
	r.settles()
}

// keepStreaming commits all the time, so that the stream runs on between heartbeats.
func (r *rig) keepStreaming() (stop func()) {
	idle := r.runsOf(r.source.Number)[2]
	return r.repeat(func() {
		_, _ = r.source.Pool.Exec(r.t.Context(), `UPDATE seatgrid.runs SET status = status WHERE id = $1`, idle) // it is only noise
	})
}

// Each is one transaction, so no heartbeat can see the catalog in between.
func TestDDLThatIsUndoneAtOnce(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	stop := r.keepStreaming()
	for _, sql := range []string{
		`ALTER TABLE seatgrid.tickets REPLICA IDENTITY DEFAULT;` + refundOne + `ALTER TABLE seatgrid.tickets REPLICA IDENTITY FULL`,
		`ALTER PUBLICATION seatgrid DROP TABLE seatgrid.tickets;` + refundOne + `ALTER PUBLICATION seatgrid ADD TABLE seatgrid.tickets`,
		`ALTER PUBLICATION seatgrid SET (publish = 'insert');` + refundOne + `ALTER PUBLICATION seatgrid SET (publish = 'insert, update, delete, truncate')`,
		`ALTER PUBLICATION seatgrid RENAME TO aside;` + refundOne + `ALTER PUBLICATION aside RENAME TO seatgrid`,
		`ALTER TABLE seatgrid.tickets DISABLE TRIGGER place_ticket;` + moveOne + `ALTER TABLE seatgrid.tickets ENABLE ALWAYS TRIGGER place_ticket`,
		`ALTER TABLE seatgrid.tickets ALTER status TYPE text USING 'refunded'`,
		`CREATE TABLE unrelated (n int); ALTER PUBLICATION seatgrid ADD TABLE unrelated; INSERT INTO unrelated VALUES (1);` + refundOne,
	} {
		t.Log(sql)
		r.sell()
		r.exec(sql)
		r.answers()
	}
	before := r.snapshots()
	r.exec(`INSERT INTO unrelated VALUES (2)`)
	stop()
	r.settles()
	require.Equal(t, before, r.snapshots(), "a table that is not ours is passed over")
}

func TestAPartitionedTable(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	trip, _ := r.Timetable.Run(r.run)
	values := fmt.Sprintf(` FOR VALUES IN ('%s');`, trip.ID)
	attach := `ALTER TABLE seatgrid.tickets ATTACH PARTITION seatgrid.leaf` + values
	const detach = `ALTER TABLE seatgrid.tickets DETACH PARTITION seatgrid.leaf;`
	r.sell()
	r.exec(`
		ALTER TABLE seatgrid.tickets RENAME TO whole;
		CREATE TABLE seatgrid.tickets (LIKE seatgrid.whole INCLUDING DEFAULTS INCLUDING CONSTRAINTS) PARTITION BY LIST (trip_id);
		CREATE TABLE seatgrid.leaf PARTITION OF seatgrid.tickets` + values + `
		CREATE TABLE seatgrid.rest PARTITION OF seatgrid.tickets DEFAULT;
		INSERT INTO seatgrid.tickets SELECT * FROM seatgrid.whole;
		DROP TABLE seatgrid.whole`)
	r.refuses("seatgrid migrate")
	r.migrate()
	r.answers()

	t.Log("changes come through the root, also when a row moves to another partition")
	before := r.snapshots()
	other := r.TicketArguments(testcluster.Sale{Run: r.other})
	r.exec(`UPDATE seatgrid.tickets SET trip_id = $1, class = $2, coach = $3 WHERE id = $4`, other[0], other[2], other[3], r.sell())
	r.answers()
	require.Equal(t, before, r.snapshots())

	r.sell()
	r.exec(`ALTER TABLE seatgrid.leaf REPLICA IDENTITY DEFAULT`)
	r.refuses("table seatgrid.leaf lacks REPLICA IDENTITY FULL")
	r.migrate()
	r.answers()

	stop := r.keepStreaming()
	for _, sql := range []string{
		`TRUNCATE seatgrid.leaf`,
		`CREATE UNIQUE INDEX narrow ON seatgrid.leaf (id, run_id, seat_index, from_stop, to_stop, status);
		 ALTER TABLE seatgrid.leaf REPLICA IDENTITY USING INDEX narrow;` + refundOne + `ALTER TABLE seatgrid.leaf REPLICA IDENTITY FULL`,
		detach + `UPDATE seatgrid.leaf SET status = 'refunded';` + attach,
		`ALTER TABLE seatgrid.leaf SET UNLOGGED;` + refundOne + `ALTER TABLE seatgrid.leaf SET LOGGED`,
		detach,
	} {
		t.Log(sql)
		r.sell()
		r.exec(sql)
		r.answers()
	}

	t.Log("a partition that comes with rows, is written and leaves again")
	r.exec(attach + `UPDATE seatgrid.tickets SET status = 'paid' WHERE status = 'refunded';` + detach)
	r.answers()
	t.Log("a partition that comes with rows, and stays")
	r.exec(attach)
	stop()
	r.settles()
}
