package follow

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/upstream"
)

// rowReader collects the present state of some tickets. Use it for one snapshot.
//
// A changed row affects the tickets that carry its key now, which the query knows, and those that carried it
// before, which the mirror knows. Together they cover deletes, outer joins, changed keys and changed parents.
type rowReader struct {
	conn   *upstream.Conn
	plan   *plan
	placer *placer

	// rows has one row for each ticket that was wanted or found. It is Gone until the query returns it.
	rows []mirror.Row
	// index has each key's place in rows.
	index map[mirror.Key]int
	// unread has, by part, the tickets that are wanted and have not been asked for.
	unread map[string][]string
}

func newRowReader(conn *upstream.Conn, p *plan, placer *placer, expected int) *rowReader {
	return &rowReader{
		conn: conn, plan: p, placer: placer,
		rows: make([]mirror.Row, 0, expected), index: make(map[mirror.Key]int, expected), unread: map[string][]string{},
	}
}

// want notes tickets to read.
func (r *rowReader) want(keys ...mirror.Key) {
	for _, key := range keys {
		if _, known := r.index[key]; !known {
			r.index[key] = len(r.rows)
			r.rows = append(r.rows, mirror.Row{Key: key})
			r.unread[key.Part] = append(r.unread[key.Part], key.Ticket)
		}
	}
}

// found takes a row of a part's query.
func (r *rowReader) found(of *part, values [][]byte) {
	row := r.placer.place(of, values)
	if i, known := r.index[row.Key]; known {
		r.rows[i] = merge(r.rows[i], row)
		return
	}
	r.index[row.Key] = len(r.rows)
	r.rows = append(r.rows, row)
}

// readWanted reads the tickets that are still unread. Those of a part that the plan lacks stay Gone.
func (r *rowReader) readWanted(ctx context.Context) error {
	return r.conn.Lookup(ctx, r.takeUnread())
}

func (r *rowReader) takeUnread() (lookups []upstream.Lookup) {
	for _, p := range r.plan.parts {
		tickets := r.unread[p.name]
		found := func(values [][]byte) { r.found(p, values) }
		if i := slices.Index(tickets, nullTicket); i >= 0 {
			tickets = slices.Delete(tickets, i, i+1)
			lookups = append(lookups, upstream.Lookup{SQL: `SELECT * FROM (` + p.queries.All + `) r (ticket_key) WHERE ticket_key IS NULL`, Row: found})
		}
		tickets = slices.DeleteFunc(tickets, p.cannotHave)
		if len(tickets) > 0 {
			lookups = append(lookups, upstream.Lookup{SQL: p.queries.ByTicket, Keys: [][]string{tickets}, Row: found})
		}
	}
	clear(r.unread)
	return lookups
}

// readAffected reads the wanted tickets, and those that some changes affect. It takes at most two round trips.
func (r *rowReader) readAffected(ctx context.Context, lease *mirror.Lease, changes []upstream.Change) error {
	keysByWatch := make([][]string, len(r.plan.watches))
	for _, change := range changes {
		if w := r.plan.watches[change.Watch]; w.isTicket {
			r.want(mirror.Key{Part: w.part.name, Ticket: change.Key})
		} else {
			keysByWatch[change.Watch] = append(keysByWatch[change.Watch], change.Key)
		}
	}
	lookups := r.takeUnread()
	var carried []mirror.Carried
	for i, keys := range keysByWatch {
		if len(keys) == 0 {
			continue
		}
		slices.Sort(keys)
		keys = slices.Compact(keys)
		w := r.plan.watches[i]
		lookups = append(lookups, r.lookupByKey(w, keys))
		for _, key := range keys {
			carried = append(carried, w.carried([]byte(key)))
		}
	}

	var (
		formerCarriers []mirror.Key
		bothSides      errgroup.Group
	)
	bothSides.Go(func() (err error) {
		formerCarriers, err = lease.Carrying(ctx, carried)
		return err
	})
	bothSides.Go(func() error { return r.conn.Lookup(ctx, lookups) })
	if err := bothSides.Wait(); err != nil {
		return err
	}
	r.want(formerCarriers...)
	return r.readWanted(ctx)
}

// lookupByKey finds the tickets that carry some of a table's keys. Where reading by ticket is known to be quick, it
// only names them, because that read also shows any other row of the same ticket.
func (r *rowReader) lookupByKey(w *watch, keys []string) upstream.Lookup {
	if !w.part.keyedByTicket {
		return upstream.Lookup{SQL: w.ByKey, Keys: w.keyColumns(keys), Row: func(values [][]byte) { r.found(w.part, values) }}
	}
	return upstream.Lookup{
		SQL:  `SELECT ticket_key FROM (` + w.ByKey + `) r (ticket_key)`,
		Keys: w.keyColumns(keys),
		Row:  func(values [][]byte) { r.want(mirror.Key{Part: w.part.name, Ticket: ticketOf(values)}) },
	}
}
