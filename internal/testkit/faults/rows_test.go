package faults_test

import (
	"crypto/rand"
	"errors"
	"net/http"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

// everySeat has a row for each seat of each run.
const everySeat = `seatgrid.runs r JOIN seatgrid.coaches c USING (consist_id), generate_series(1, c.seats) seat`

func TestTransactionsApplyInCommitOrder(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	a := r.connect()
	r.on(a, `BEGIN`)
	first := r.sellOn(a)
	second := r.sell()
	r.answers()
	// A's last word on B's ticket must stand, though A began first.
	r.on(a, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, second)
	r.on(a, `COMMIT`)
	r.settles()
	r.requireJournal(second, first)
}

func TestEveryKindOfEditToATicket(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	a, b := r.sell(), r.sell()
	other, _ := r.Timetable.Run(r.other)
	document, _ := simulate.Passenger(0)
	place := r.TicketArguments(testcluster.Sale{Run: r.other})
	r.exec(`UPDATE seatgrid.tickets SET id = -id WHERE id = $1`, a)
	r.answers()
	r.exec(`UPDATE seatgrid.tickets SET id_type = $1, id_number = $2 WHERE id = $3`, document.Type, document.Number, b)
	r.answers()
	r.exec(`UPDATE seatgrid.tickets SET to_stop = 3 WHERE id = $1`, b)

	swap := r.connect()
	r.on(swap, `BEGIN; SET CONSTRAINTS ALL DEFERRED`)
	r.on(swap, `UPDATE seatgrid.tickets SET seat = 2 WHERE id = $1`, -a)
	r.on(swap, `UPDATE seatgrid.tickets SET seat = 1 WHERE id = $1`, b)
	r.on(swap, `COMMIT`)
	r.answers()
	r.exec(`UPDATE seatgrid.tickets SET seat = 3 - seat`)
	r.answers()
	r.exec(`UPDATE seatgrid.tickets SET trip_id = $1, class = $2, coach = $3 WHERE id = $4`, other.ID, place[2], place[3], b)
	r.settles()
	require.Equal(t, 1, r.snapshots())
}

func TestAValueStoredOutOfLineSurvivesAnUpdate(t *testing.T) {
	t.Parallel()
	r := shared(t).start(1)
	document := rail.Document{Type: "passport"}
	for len(document.Number) < 9<<10 {
		document.Number += rand.Text()
	}
	id := r.sell()
	r.exec(`UPDATE seatgrid.tickets SET id_type = $1, id_number = $2, name = $2 WHERE id = $3`, document.Type, document.Number, id)
	require.True(t, value[bool](t, r, `SELECT pg_relation_size(reltoastrelid) > 0 FROM pg_class WHERE oid = 'seatgrid.tickets'::regclass`))
	r.exec(`UPDATE seatgrid.tickets SET status = 'collected', seat = 2`)
	r.settles()
	found, err := r.findsTickets(r.Nodes[0], document)
	require.NoError(t, err)
	require.Equal(t, 1, found)
	require.Equal(t, 1, r.snapshots())
}

func TestTruncateResetsOneSource(t *testing.T) {
	t.Parallel()
	r := prepare(t, testcluster.Options{Sources: 2}).start(1)
	r.other = r.runsOf(0)[0]
	for i := range passengers {
		r.sell()
		r.Sell(testcluster.Sale{Run: r.other, Seat: rail.Seat(i), From: 1, To: 2, Passenger: i})
	}
	r.answers()
	r.exec(`TRUNCATE seatgrid.tickets`)
	r.answers()
	r.sell()
	r.settles()
	require.Equal(t, 1, r.snapshots())
}

func TestARollbackToASavepointInASpilledTransaction(t *testing.T) {
	t.Parallel()
	r := private(t, map[string]string{"logical_decoding_work_mem": "64kB"}).start(1)
	window := r.connect()
	r.on(window, `BEGIN`)
	before := r.sellOn(window)
	r.on(window, `SAVEPOINT bulk`)
	r.on(window, `
		INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop)
		SELECT trip_id, service_date, class, coach, seat, 1, 2 FROM `+everySeat+` WHERE r.id <> $1 LIMIT 1000`, r.run)
	r.await(`SELECT sum(spill_count) > 0 FROM pg_stat_replication_slots`)
	r.on(window, `ROLLBACK TO bulk`)
	after := r.sellOn(window)
	r.on(window, `COMMIT`)
	r.settles()
	r.requireJournal(before, after)
}

func liveHeap() int {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

// It runs alone, because it measures the heap.
func TestOneTransactionOfTwoMillionRows(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes two million rows")
	}
	const rows = 2_000_000
	server := pgtest.Server(t, pgtest.Options{})
	r := prepare(t, testcluster.Options{URLs: []string{server.URL("postgres")}, Days: 5})
	// The indexes and the trigger would take minutes, and have no part in the stream.
	r.exec(`
		ALTER TABLE seatgrid.tickets DROP CONSTRAINT seat_is_sold_once, DROP CONSTRAINT tickets_run_id_fkey, DROP CONSTRAINT tickets_pkey,
			ALTER id SET CACHE 10000;
		DROP INDEX seatgrid.tickets_run_id_idx;
		CREATE OR REPLACE TRIGGER place_ticket BEFORE INSERT ON seatgrid.tickets
			FOR EACH ROW WHEN (NEW.run_id IS NULL) EXECUTE FUNCTION seatgrid.place_ticket();
		ALTER TABLE seatgrid.tickets ENABLE ALWAYS TRIGGER place_ticket`)
	r.start(1)

	// The watched run has the transaction's first row and its last.
	window := r.connect()
	r.on(window, `BEGIN`)
	r.sellOn(window)
	r.on(window, `
		INSERT INTO seatgrid.tickets (run_id, seat_index, trip_id, service_date, class, coach, seat, from_stop, to_stop)
		SELECT r.id, first_seat + seat - 1, trip_id, service_date, class, coach, seat, stop, stop + 1
		FROM `+everySeat+`, generate_series(1, r.stops - 1) stop WHERE r.id <> $1 LIMIT $2`, r.run, rows-2)
	r.sellOn(window)

	trip, _ := r.Timetable.Run(r.run)
	n, counts, sawPart := r.Nodes[0], map[int]bool{}, false
	runtime.GC()
	heap, peak := liveHeap(), 0
	watch := func() {
		peak, sawPart = max(peak, liveHeap()), sawPart || n.Replicas[0].Position().Part > 0
		answer, err := workload.Ask(t.Context(), n.URL+r.Query(r.run, 1, 2).Path())
		if refusal, ok := errors.AsType[*workload.StatusError](err); !ok || refusal.Status != http.StatusServiceUnavailable {
			assert.NoError(t, err)
		}
		for _, row := range answer.Trains {
			if row.TripID == trip.ID {
				counts[row.Remaining[trip.Consist.Classes[0].Name]] = true
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
	r.persist(func() error { return r.agrees(n) })
	watch()
	stop := r.repeat(watch)
	r.on(window, `COMMIT`)
	r.persist(func() error {
		_, err := workload.Ask(t.Context(), n.URL+r.Query(r.run, 1, 2).Path()+"&consistent=true")
		return err
	})
	stop()
	watch()
	require.True(t, sawPart, "the node was asked while it held a part")
	require.Len(t, counts, 2, "the run showed none of the transaction, or all")
	t.Logf("the live heap grew by %d MB", (peak-heap)>>20)
	require.Less(t, peak-heap, 128<<20)

	parts, err := r.journal()
	require.NoError(t, err)
	total := 0
	for _, part := range parts {
		require.LessOrEqual(t, part.changes, rows/4)
		total += part.changes
	}
	require.Equal(t, rows, total)
	r.AwaitHealthy()
	r.RequireVerified(t)
	r.RequireAnswers(t, r.Query(r.run, 1, 2))
}
