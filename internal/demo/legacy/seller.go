package legacy

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	buyers = 1_000_000
	// remembered is the most orders that a seller keeps in order to change them later.
	remembered = 10_000
	stepTries  = 10_000
)

// ErrSoldOut means that a seller found nothing to sell and nothing to change.
var ErrSoldOut = errors.New("no seat is left to sell")

// Kind is what a transaction does.
type Kind string

// The kinds of change. In the sharded shape, Shorten and Close write only the order's row.
const (
	Sell     Kind = "sell"      // an order of one to three tickets, held or paid
	Pay      Kind = "pay"       // a held ticket is paid for
	Refund   Kind = "refund"    // a paid ticket is refunded, or a held one expires
	Reseat   Kind = "reseat"    // a ticket gets another seat, in any class
	Rebook   Kind = "rebook"    // a ticket moves to a new order, for another ride
	Shorten  Kind = "shorten"   // a whole order leaves the train one stop earlier
	Close    Kind = "close"     // a whole order is cancelled
	HandOver Kind = "hand over" // a ticket gets another passenger
	Hide     Kind = "hide"      // a ticket is deleted softly
	Delete   Kind = "delete"    // a ticket's row is deleted
)

// mix is what Step draws from.
var mix = []Kind{Sell, Sell, Sell, Sell, Sell, Sell, Pay, Pay, Pay, Refund, Refund, Reseat, Rebook, Shorten, Close, HandOver, Hide, Delete}

// Change describes a transaction.
type Change struct {
	Kind     Kind
	Database *Database
	// Rides are the rides whose counts it may have changed, as they were before. There is at least one.
	Rides []Ride
	// Key, Passenger and Status are those of the ticket that it changed, or of an order's first ticket.
	Key       string
	Passenger rail.Document
	Status    rail.Status
}

// Seller is one ticket window. It changes only the tickets that it sold, and takes no notice of the
// time of day. It is not safe for concurrent use, but an App may have several.
type Seller struct {
	// Runs are the runs that it sells: by default, all.
	Runs []rail.RunID
	// DoubleSales makes it sell a seat now and then without looking whether it is taken.
	DoubleSales bool

	app    *App
	rng    *rand.Rand
	orders []*order // each has only live tickets, and at least one
}

// Seller returns a new seller. A lone seller makes the same changes whenever it has the same seed.
func (a *App) Seller(seed uint64) *Seller {
	return &Seller{Runs: a.runs, app: a, rng: rand.New(rand.NewPCG(seed, 1))}
}

// transaction is a change that is ready to commit.
type transaction struct {
	batch  pgx.Batch
	ticket *ticket
	rides  []Ride
	// Once it has committed, the seats in freed are for sale again, and the orders in keep may be
	// changed again.
	freed []reservation
	keep  []*order
}

// Step commits one transaction of a random kind.
//
// If the database fails, the Change that comes with the error may or may not have been committed.
// The seller then never touches those tickets or their seats again, and may go on.
func (s *Seller) Step(ctx context.Context) (Change, error) { return s.Do(ctx, mix...) }

// Do is Step for one of the given kinds.
func (s *Seller) Do(ctx context.Context, kinds ...Kind) (Change, error) {
	for range stepTries {
		kind := kinds[s.rng.IntN(len(kinds))]
		if tx := s.prepare(kind); tx != nil {
			return s.commit(ctx, kind, tx)
		}
	}
	return Change{}, ErrSoldOut
}

func (s *Seller) commit(ctx context.Context, kind Kind, tx *transaction) (Change, error) {
	t := tx.ticket
	document, _ := simulate.Passenger(t.passenger)
	change := Change{
		Kind: kind, Database: s.app.Databases[t.order.database], Rides: tx.rides,
		Key: s.app.tables.key(t), Passenger: document, Status: t.status,
	}
	if err := s.app.commit(ctx, t.order.home, &tx.batch); err != nil {
		return change, err
	}
	for _, seat := range tx.freed {
		s.app.inventory.release(seat)
	}
	for _, o := range tx.keep {
		s.remember(o)
	}
	return change, nil
}

func (s *Seller) remember(o *order) {
	switch {
	case o.closed || len(o.tickets) == 0:
	case len(s.orders) < remembered:
		s.orders = append(s.orders, o)
	default:
		s.orders[s.rng.IntN(remembered)] = o
	}
}

// prepare returns nil, and changes nothing, if what it happens to draw does not allow that kind of change.
func (s *Seller) prepare(kind Kind) *transaction {
	if kind == Sell {
		return s.sell()
	}
	if len(s.orders) == 0 {
		return nil
	}
	i := s.rng.IntN(len(s.orders))
	o := s.orders[i]
	t := o.tickets[s.rng.IntN(len(o.tickets))]
	tx := &transaction{ticket: t, rides: []Ride{o.Ride}, keep: []*order{o}}
	if !s.amend(tx, kind) {
		return nil
	}
	s.orders = slices.Delete(s.orders, i, i+1)
	return tx
}

func (s *Seller) drawRide() (ride, bool) {
	return s.app.drawRide(s.rng, s.Runs[s.rng.IntN(len(s.Runs))])
}

func (s *Seller) reserve(r ride) (reservation, bool) {
	const oneIn = 8
	return s.app.inventory.reserve(r, s.rng.IntN, s.DoubleSales && s.rng.IntN(oneIn) == 0)
}

func (s *Seller) sell() *transaction {
	r, ok := s.drawRide()
	if !ok {
		return nil
	}
	status := rail.Paid
	if s.rng.IntN(2) == 0 {
		status = rail.Held
	}
	o := s.app.newOrder(s.rng.IntN(buyers), r)
	for range 1 + s.rng.IntN(largestParty) {
		if seat, ok := s.reserve(r); ok {
			s.app.addTicket(o, nthSeat(r.trip, seat.n), status, s.rng.IntN(s.app.Passengers)).reservation = seat
		}
	}
	if len(o.tickets) == 0 {
		return nil
	}
	tx := &transaction{ticket: o.tickets[0], rides: []Ride{r.Ride}, keep: []*order{o}}
	s.app.tables.insert(&tx.batch, []*order{o})
	return tx
}
