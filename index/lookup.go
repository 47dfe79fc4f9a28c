package index

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

const (
	// Linger is how long after a ride's end its ticket is still found, for unreported delays and exits.
	Linger = 6 * time.Hour
	// maxTickets bounds one passenger's live tickets in one source.
	maxTickets = 10_000
)

// ErrTooMany refuses a document that is surely a placeholder.
var ErrTooMany = fmt.Errorf("more than %d live tickets carry this document", maxTickets)

// Scope says which databases a lookup's answer must be as fresh as.
type Scope uint64

const (
	// AllDatabases is the sources, and the railway's own databases if any are followed.
	AllDatabases Scope = 0
	// SourcesOnly gives followed tickets as the sources have them, however old or few.
	SourcesOnly Scope = 1 << 32
)

// addPassenger adds an item to a read. The document's 12 bytes and the scope travel in the item's two arguments.
func addPassenger(r *grid.Read, source rail.Source, hash grid.Hash, d rail.DocumentHash, scope Scope) {
	r.Add(source, hash, le.Uint64(d[:]), uint64(le.Uint32(d[8:]))|uint64(scope))
}

// Answer runs on a node that holds passengers. For each of the read's items that which lists, it
// writes that passenger's tickets. It stops one past maxTickets, so that the asker can tell.
func Answer(r *grid.Read, copies *grid.Copies, which []int32) {
	for _, i := range which {
		item := &r.Items[i]
		c := &copies[item.Partition()]
		if c.Followed != nil && Scope(item.Arg[1])&SourcesOnly == 0 {
			if outcome := r.JudgeFollowed(item.Source, c); outcome != grid.Answered {
				r.Refuse(i, outcome)
				continue
			}
		}
		start := len(r.Out)
		var d rail.DocumentHash
		le.PutUint64(d[:], item.Arg[0])
		le.PutUint32(d[8:], uint32(item.Arg[1]))
		table := c.Entries[Kind].(*Table)
		for e := range table.entriesOf(d) {
			r.Out = appendEntry(r.Out, &e)
			if len(r.Out)-start > maxTickets*entryBytes {
				break
			}
		}
		r.Answer(i, start)
	}
}

// Lookup finds one passenger's tickets in every source. Reusing one reuses its buffers.
type Lookup struct {
	grid.Read
	Scope Scope
	// Running is what Find adjusts the tickets by.
	Running *running.Table
	// Tickets is in order of departure. After a *grid.UnavailableError it holds those of the
	// sources that did answer.
	Tickets []Ticket
}

// Find fills l.Tickets with the tickets of a document whose rides ended no more than Linger before
// now. fresh must name the edition of tt.
func (l *Lookup) Find(ctx context.Context, g *grid.Grid, tt *timetable.Timetable, d rail.DocumentHash, now rail.Instant, fresh grid.Freshness) error {
	l.Reset(Kind, fresh)
	hash := Hash(d)
	for source := range rail.Source(g.Sources()) {
		addPassenger(&l.Read, source, hash, d, l.Scope)
	}
	err := g.Ask(ctx, &l.Read)
	l.Tickets = l.Tickets[:0]
	for source := range l.Items {
		b := l.Result(source)
		if len(b) > maxTickets*entryBytes {
			return ErrTooMany
		}
		for ; len(b) >= entryBytes; b = b[entryBytes:] {
			t, ok := Resolve(tt, decodeTicket(b))
			if !ok {
				continue
			}
			t.Adjust(l.Running.Of(t.Run))
			if now <= t.Ride.ExpectedArrives().Add(Linger) {
				l.Tickets = append(l.Tickets, t)
			}
		}
	}
	slices.SortFunc(l.Tickets, func(a, b Ticket) int {
		return cmp.Or(cmp.Compare(a.Ride.Departs, b.Ride.Departs), cmp.Compare(a.ID, b.ID))
	})
	return err
}
