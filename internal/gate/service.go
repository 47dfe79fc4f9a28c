package gate

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/gate/marks"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// sourceTimeout bounds each wait for a source.
const sourceTimeout = 5 * time.Second

// ErrTicketChanging means that another writer changed the ticket during the call. Nothing was
// refused, and the same call can be made again.
var ErrTicketChanging = errors.New("the ticket has just been changed; try again")

// Service checks passengers at gates and hands out tickets. It is safe for concurrent use.
type Service struct {
	grid   *grid.Grid
	stores []ticketStore // by rail.Source
	log    *slog.Logger
	// ledger has the marks of provisional checks.
	ledger  *marks.Ledger
	outages []outage // by rail.Source
	// lastLocked is nil until a call has failed on a lock.
	lastLocked atomic.Pointer[lockedRun]
}

// NewService returns a service that reads from a grid and writes to the cluster's sources.
func NewService(g *grid.Grid, cluster *source.Cluster, log *slog.Logger) *Service {
	s := &Service{grid: g, log: log, ledger: marks.NewLedger(g), outages: make([]outage, len(cluster.Sources))}
	key := cluster.DocumentKey()
	for _, db := range cluster.Sources {
		s.stores = append(s.stores, ticketStore{db: db, documentKey: &key})
	}
	return s
}

// Request is what a gate check and a pickup have in common.
type Request struct {
	// Railway is the timetable to judge by. Fresh must name its edition.
	Railway *compute.Railway
	Fresh   grid.Freshness
	Now     rail.Instant
	// View has the delays to judge by, and came from Disruptions. If it proves to be out of date, the call
	// writes nothing and returns compute.ErrRevised.
	View        *compute.DisruptionView
	Disruptions *compute.Disruptions
	// Document is the passenger's.
	Document rail.DocumentHash
	// ID makes the request safe to repeat: one with the same ID succeeds again, and spends no
	// second ticket. It may be empty.
	ID string
}

// buffers is the memory that one call needs for its reads of the grid.
type buffers struct {
	lookup index.Lookup
	count  compute.Count
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// findTickets returns the passenger's tickets, which stay valid until buf is reused. With a
// *grid.UnavailableError it returns those of the sources that did answer.
func (s *Service) findTickets(ctx context.Context, request *Request, buf *buffers) ([]index.Ticket, error) {
	find := func(scope index.Scope) error {
		buf.lookup.Scope = scope
		buf.lookup.Running = request.View.Table
		err := buf.lookup.Find(ctx, s.grid, request.Railway.Timetable, request.Document, request.Now, request.Fresh)
		if err := request.Disruptions.Check(ctx, request.View, &buf.lookup.Stamp, request.Fresh); err != nil {
			buf.lookup.Tickets = buf.lookup.Tickets[:0] // they were adjusted by delays that no longer hold
			return err
		}
		return err
	}
	err := find(index.AllDatabases)
	if unavailable, ok := errors.AsType[*grid.UnavailableError](err); !ok || !unavailable.AwaitsFollowed() {
		return buf.lookup.Tickets, err
	}
	// The railway's databases are too far behind, which does not concern a ticket that was sold here.
	if again := find(index.SourcesOnly); errors.Is(again, compute.ErrRevised) { // whatever else fails now, the first error stands
		return nil, again
	}
	return slices.DeleteFunc(buf.lookup.Tickets, func(t index.Ticket) bool { return t.ID.MayBeFollowed() }), err
}

// storeOf returns the source that holds a ticket.
func (s *Service) storeOf(t *index.Ticket) ticketStore { return s.stores[t.Ride.Source] }

// advance takes a ticket a step further in its source.
func (s *Service) advance(ctx context.Context, step step, t *index.Ticket, requestID string) (ticketRow, error) {
	ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	row, err := s.storeOf(t).advance(ctx, step, t.Ticket, requestID)
	if errors.Is(err, ErrTicketLocked) {
		s.lastLocked.Store(&lockedRun{run: t.Run, at: time.Now()})
	}
	return row, err
}

// liveTicket places the row in the timetable. It reports false if the ticket is gone, has
// ended, or now belongs to another passenger.
func (row *ticketRow) liveTicket(request *Request) (index.Ticket, bool) {
	if !row.found || !row.ticket.Status.Valid() || row.ticket.Document != request.Document {
		return index.Ticket{}, false
	}
	t, ok := index.Resolve(request.Railway.Timetable, row.ticket)
	t.Adjust(request.View.Table.Of(t.Run))
	return t, ok
}
