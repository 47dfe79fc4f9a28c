package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/replica"
	"github.com/seatgrid/seatgrid/internal/source"
)

// discarder reads pgoutput and throws it away: the most that any listener could do.
type discarder struct {
	*railway
	conn *pgconn.PgConn
	slot string
	// gather is a pause whenever the socket is empty. It spares Postgres a wake-up for each row, as the listener does.
	gather time.Duration
}

func (r *railway) discarder() *discarder {
	return r.discarderOn(must(r.store.First().Replication(r.ctx)))
}

// discarderOn takes over a replication connection to any database that has the publication.
func (r *railway) discarderOn(conn *pgconn.PgConn) *discarder {
	d := &discarder{railway: r, conn: conn, slot: fmt.Sprint("bench_", time.Now().UnixNano())}
	must(pglogrepl.CreateReplicationSlot(r.ctx, d.conn, d.slot, "pgoutput", pglogrepl.CreateReplicationSlotOptions{Temporary: true}))
	return d
}

// read passes each commit's end and time to f until it returns false, and hangs up.
func (d *discarder) read(f func(lsn uint64, committed time.Time) bool) {
	defer source.Hangup(d.conn)
	check(pglogrepl.StartReplication(d.ctx, d.conn, d.slot, 0, pglogrepl.StartReplicationOptions{
		PluginArgs: []string{"proto_version '1'", "publication_names 'seatgrid'", "binary 'true'", "messages 'true'"},
	}))
	const header, postgresEpoch = 25, 946_684_800_000_000
	for ctx := context.Background(); d.ctx.Err() == nil; {
		if d.conn.Frontend().ReadBufferLen() == 0 {
			time.Sleep(d.gather)
		}
		data, ok := must(d.conn.ReceiveMessage(ctx)).(*pgproto3.CopyData)
		if ok && data.Data[0] == pglogrepl.XLogDataByteID && data.Data[header] == 'C' {
			commit := data.Data[header+10:]
			if !f(binary.BigEndian.Uint64(commit), time.UnixMicro(int64(binary.BigEndian.Uint64(commit[8:]))+postgresEpoch)) {
				return
			}
		}
	}
	check(d.ctx.Err())
}

// mark returns a position after everything committed so far.
func (r *railway) mark() rail.Position {
	return must((&source.Barrier{Source: r.store.First()}).Position(r.ctx))
}

// reach waits until every node answers from at or after a position.
func (c *cluster) reach(at rail.Position, wide []byte) {
	together(len(c.members), func(i int) {
		c.await(time.Millisecond, func() error {
			path := "/v1/availability/batch?max_staleness=1h&after=" + at.Token(0)
			_, err := request{path: path, body: wide}.send(c.ctx, c.members[i].URL, http.StatusOK)
			return err
		})
	})
}

// backlog refunds some tickets, a number to each transaction, and sells the same seats again.
func (r *railway) backlog(changes, perTransaction int) {
	r.exec(fmt.Sprintf(`
		DO $$ DECLARE ids bigint[] := ARRAY(SELECT id FROM seatgrid.tickets TABLESAMPLE SYSTEM (50) WHERE status = 'paid' LIMIT %d);
		BEGIN
			FOR i IN 1 .. cardinality(ids) BY %[2]d LOOP
				UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = ANY (ids[i : i + %[2]d - 1]);
				COMMIT;
				INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop, id_type, id_number, name)
				SELECT trip_id, service_date, class, coach, seat, from_stop, to_stop, id_type, id_number, name
				FROM seatgrid.tickets WHERE id = ANY (ids[i : i + %[2]d - 1]);
				COMMIT;
			END LOOP;
		END $$`, changes/2, perTransaction))
}

// catchUp times the nodes and the discarder over the same backlogs, and returns the discarder's rates.
func (c *cluster) catchUp(name string, changes, perTransaction int) series {
	wide := batches(c.queries(10))[0].body
	var plain float64
	return alternate(fmt.Sprintf("catch-up, %d node(s), %s: changes/s", len(c.members), name), min(c.Rounds, 3),
		contender{"seatgrid", func() float64 {
			var first, last rail.Position
			c.settled().paused(func() {
				// Or the nodes' walsender would send ahead into the socket while they stand still.
				c.exec(`SELECT pg_terminate_backend(active_pid, 5000) FROM pg_replication_slots WHERE database = current_database() AND active`)
				d := c.discarder()
				d.gather, first = time.Millisecond, c.mark()
				c.backlog(changes, perTransaction)
				last = c.mark()
				var began time.Time
				d.read(func(lsn uint64, _ time.Time) bool {
					if began.IsZero() && lsn > first.LSN {
						began = time.Now()
					}
					return lsn <= last.LSN
				})
				plain = float64(changes) / time.Since(began).Seconds()
			})
			c.reach(first, wide)
			return float64(changes) / seconds(func() { c.reach(last, wide) })
		}},
		contender{"a reader that discards pgoutput", func() float64 { return plain }},
	)[1]
}

func (b *bench) cdc() {
	r := b.railway(1, b.Tickets)
	c := r.serve(1).settled()
	large := min(b.Tickets/2, 200_000)
	from := r.mark()
	for _, nodes := range []int{1, 3} {
		for len(c.members) < nodes {
			c.add()
		}
		c.catchUp("one row a transaction", large/3, 1)
		plain := c.catchUp(fmt.Sprintf("%d rows a transaction", large/2), large, large/2)
		if nodes == 1 {
			c.replay(from, min(b.Rounds, 3)*(large/3+large), plain.quantile(0.5))
		}
	}
	c.visible()
	r.checkAnswers(c.settled().bases()[0], checked)
}

// scratch loads one source into memory as it stood at a position.
func (r *railway) scratch(source rail.Source, loaded *grid.SourceCopies, at rail.Position) {
	checkpoint := must(cdc.CheckpointsAt(r.ctx, r.store.Sources[source:source+1], []rail.Position{at}))[0]
	must(replica.LoadScratch(r.ctx, r.store, source, loaded, checkpoint, at))
}

// replay times reading the journal: the load of a scratch grid at its end, minus that of one at its start.
func (c *cluster) replay(from rail.Position, changes int, plain float64) {
	to := c.mark()
	load := func(at rail.Position) float64 {
		return seconds(func() { c.scratch(0, &grid.SourceCopies{}, at) })
	}
	c.await(20*time.Millisecond, func() error {
		_, err := cdc.CheckpointsAt(c.ctx, c.store.Sources, []rail.Position{to})
		return err
	})
	var rates series
	for range c.Rounds {
		rates = append(rates, float64(changes)/(load(to)-load(from)))
	}
	fmt.Println("\nreplay")
	report("changes/s", rates...)
	report("÷ the reader that discards pgoutput", rates.quantile(0.5)/plain)
	var stored float64
	check(c.store.First().Pool.QueryRow(c.ctx, `SELECT pg_total_relation_size('seatgrid.journal')`).Scan(&stored))
	report("journal bytes a change, on disk with its index", stored/float64(changes))
}
