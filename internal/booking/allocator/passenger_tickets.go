package allocator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	// unreachableFor is how long batches stop waiting for another source after it has failed to answer.
	unreachableFor = 5 * time.Second
	// salesKeptFor is how far back from a source's latest sale the earlier ones are remembered. It is
	// well above the lag of a healthy grid.
	salesKeptFor = 10 * time.Second
	// lastSeenTimeout bounds a read that takes whatever the grid has, and so waits for no database.
	lastSeenTimeout = orderdb.OtherSourceTimeout / 20
)

// errNoGrid means that the nodes' in-memory index of tickets, the grid, could not answer for the
// batch's own source. The batch is tried again.
var errNoGrid = errors.New("the grid cannot show the passengers' tickets")

// passengerTickets reads from the grid the tickets that could clash with a batch's orders, in every source
// and whoever sold them. It is safe for concurrent use.
type passengerTickets struct {
	tickets   TicketsFunc
	cancelled CancelledFunc
	sources   []sourceLag // by source
}

// sourceLag is what the grid may be missing of one source.
type sourceLag struct {
	mu sync.Mutex
	// unconfirmed is the allocator's last commits in the source, if no read has yet shown the grid to have them.
	unconfirmed []committedSales
	// Until unreachableUntil, batches of other sources do not wait for this source's latest commits.
	unreachableUntil time.Time
	// Until downUntil, they do not wait for its claims either.
	downUntil time.Time
}

type committedSales struct {
	sales orderdb.PassengerRides
	// at is some time after the commit.
	at time.Time
}

func newPassengerTickets(tickets TicketsFunc, cancelled CancelledFunc, sources int) *passengerTickets {
	return &passengerTickets{tickets: tickets, cancelled: cancelled, sources: make([]sourceLag, sources)}
}

// read adds its passengers' tickets to a claim. It fails unless the batch's own source shows its latest
// commits. Another source that cannot do so holds up no sale: it is taken as the grid last saw it, together
// with what its allocator has sold there since.
func (p *passengerTickets) read(ctx context.Context, railway *compute.Railway, own rail.Source, claim *decide.Claim) error {
	query := ticketQuery{railway: railway, claim: claim, passengers: claim.Passengers()}
	if len(query.passengers) == 0 {
		return nil
	}
	var (
		reads  sync.WaitGroup
		ownErr error
	)
	for source := range rail.Source(len(p.sources)) {
		if source == own {
			reads.Go(func() { ownErr = p.readLatest(ctx, query, source, orderdb.QueryTimeout) })
		} else {
			reads.Go(func() { p.readOther(ctx, query, source) })
		}
	}
	reads.Wait()
	if ownErr != nil {
		return fmt.Errorf("%w: %w", errNoGrid, ownErr)
	}
	return nil
}

// ticketQuery is what one batch asks of every source.
type ticketQuery struct {
	railway    *compute.Railway
	claim      *decide.Claim
	passengers []rail.DocumentHash
}

func (p *passengerTickets) readLatest(ctx context.Context, query ticketQuery, source rail.Source, timeout time.Duration) error {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := p.readSource(ctx, query, source, true); err != nil {
		return err
	}
	p.sources[source].confirm(began)
	return nil
}

func (p *passengerTickets) readOther(ctx context.Context, query ticketQuery, source rail.Source) {
	lag := &p.sources[source]
	reachable, unconfirmed := lag.state()
	if reachable {
		if p.readLatest(ctx, query, source, orderdb.OtherSourceTimeout) == nil {
			return
		}
		lag.markUnreachable()
	}
	ctx, cancel := context.WithTimeout(ctx, lastSeenTimeout)
	defer cancel()
	_ = p.readSource(ctx, query, source, false) // if this fails too, there is nothing more to know
	for _, commit := range unconfirmed {
		query.claim.AddSales(commit.sales)
	}
}

// readSource adds the clashing tickets of one source to the claim. A ticket on a cancelled run clashes with nothing.
func (p *passengerTickets) readSource(ctx context.Context, query ticketQuery, source rail.Source, latest bool) error {
	var (
		tickets []rail.Ticket
		rides   []timetable.Ride
	)
	err := p.tickets(ctx, query.railway, source, query.passengers, latest, func(ticket rail.Ticket) {
		ride, inTimetable := query.railway.Ticketed(ticket)
		if inTimetable && ticket.Status.Live() && ticket.Status != rail.Exited && query.claim.Needs(ticket.Document, &ride) {
			tickets = append(tickets, ticket)
			rides = append(rides, ride)
		}
	})
	// Few tickets clash with an order, so few batches make this second read. A run that the grid cannot
	// answer for counts as running, so that it does not hold up the rest of the batch.
	var cancelled []rail.RunID
	if err == nil && len(rides) > 0 {
		cancelled, _ = p.cancelled(ctx, query.railway, rides, latest)
	}
	for i, ticket := range tickets {
		if !slices.Contains(cancelled, ticket.Run) {
			query.claim.AddTicket(ticket.Document, ticket.ID, &rides[i])
		}
	}
	return err
}

// rememberSales keeps a batch's committed sales until the grid is known to have them.
func (p *passengerTickets) rememberSales(source rail.Source, sales orderdb.PassengerRides) {
	if len(sales) == 0 {
		return
	}
	lag := &p.sources[source]
	lag.mu.Lock()
	defer lag.mu.Unlock()
	for len(lag.unconfirmed) > 0 && time.Since(lag.unconfirmed[0].at) > salesKeptFor {
		lag.unconfirmed = lag.unconfirmed[1:]
	}
	lag.unconfirmed = append(lag.unconfirmed, committedSales{sales: sales, at: time.Now()})
}

// confirm notes that the grid has all that the source committed before a time.
func (l *sourceLag) confirm(before time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unreachableUntil, l.downUntil = time.Time{}, time.Time{}
	l.unconfirmed = slices.DeleteFunc(l.unconfirmed, func(commit committedSales) bool { return commit.at.Before(before) })
}

func (l *sourceLag) markUnreachable() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unreachableUntil = time.Now().Add(unreachableFor)
}

func (l *sourceLag) markDown() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.downUntil = time.Now().Add(unreachableFor)
	l.unreachableUntil = l.downUntil
}

func (l *sourceLag) isDown() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Now().Before(l.downUntil)
}

func (l *sourceLag) state() (reachable bool, unconfirmed []committedSales) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !time.Now().Before(l.unreachableUntil), slices.Clone(l.unconfirmed)
}
