package simulate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	// remembered is the most held or paid tickets that a clerk keeps in order to change them later.
	// The tickets that it forgets stay as they are.
	remembered = 10_000
	// rideTries is enough random draws to find a ride when all but one run in a few thousand have left.
	rideTries = 100_000
)

// A clerk rolls a number from 0 to 99, and does the first of these that the roll is below.
// On a higher roll, or with no ticket to act on, it sells a ticket.
const (
	payBelow      = 16
	expireBelow   = 20
	refundBelow   = 34
	changeBelow   = 39
	reseatBelow   = 42
	deleteBelow   = 46 // only with Options.Deletes
	handOverBelow = 50 // only with Options.Deletes
)

var errNothingOnSale = errors.New("no ride is left to sell")

// clerk is one ticket window.
type clerk struct {
	*simulation
	rng        *rand.Rand
	held, paid []sale
}

// sale is a seat on a ride and, once sold, its ticket.
type sale struct {
	id       rail.TicketID
	trip     *timetable.Trip
	day      rail.Date
	from, to rail.Stop
	departs  rail.Instant
}

// serve makes one change, and returns the total that counts it.
func (c *clerk) serve(ctx context.Context) (*int64, error) {
	totals := &c.totals
	roll := c.rng.IntN(100)
	switch {
	case roll < expireBelow:
		s, ok := c.recall(&c.held)
		if !ok {
			break
		}
		const ifHeld = ` WHERE id = $1 AND status = 'held' RETURNING id`
		if roll < payBelow {
			return &totals.Paid, c.write(ctx, s, &c.paid, `UPDATE seatgrid.tickets SET status = 'paid'`+ifHeld, s.id)
		}
		return &totals.Expired, c.write(ctx, s, nil, `UPDATE seatgrid.tickets SET status = 'expired'`+ifHeld, s.id)
	case roll < reseatBelow, roll < handOverBelow && c.Deletes:
		if s, ok := c.recall(&c.paid); ok {
			return c.amend(ctx, s, roll)
		}
	}
	return &totals.Sold, c.sell(ctx)
}

func (c *clerk) sell(ctx context.Context) error {
	s, err := c.pickRide(func(*timetable.Trip) bool { return true })
	if err != nil {
		return err
	}
	status, pile := "paid", &c.paid
	if c.rng.IntN(3) == 0 {
		status, pile = "held", &c.held
	}
	class, coach, seat := c.pickSeat(s.trip)
	document, name := Passenger(c.rng.IntN(c.Passengers))
	return c.write(ctx, s, pile, `
		INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop, status, id_type, id_number, name)
		SELECT trip_id, service_date, $3, $4, $5, $6, $7, $8, $9, $10, $11 FROM seatgrid.runs
		WHERE trip_id = $1 AND service_date = $2 AND status = 'open' RETURNING id`,
		s.trip.ID, s.day.UTC(), class, coach, seat, s.from, s.to, status, document.Type, document.Number, name)
}

// amend refunds, changes, reseats, deletes or hands over a paid ticket, as the roll decides.
func (c *clerk) amend(ctx context.Context, s sale, roll int) (*int64, error) {
	const ifPaid = ` WHERE id = $1 AND status = 'paid' RETURNING id`
	totals := &c.totals
	switch {
	case roll < refundBelow:
		return &totals.Refunded, c.write(ctx, s, nil, `UPDATE seatgrid.tickets SET status = 'refunded'`+ifPaid, s.id)
	case roll < changeBelow:
		next, err := c.pickRide(func(trip *timetable.Trip) bool { return trip.Source == s.trip.Source })
		if err != nil {
			next = s // its source has nothing else on sale
		}
		class, coach, seat := c.pickSeat(next.trip)
		return &totals.Changed, c.write(ctx, next, &c.paid, `
			WITH old AS (UPDATE seatgrid.tickets SET status = 'changed'`+ifPaid+`, id_type, id_number, name)
			INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop, id_type, id_number, name)
			SELECT $2, $3, $4, $5, $6, $7, $8, id_type, id_number, name FROM old RETURNING id`,
			s.id, next.trip.ID, next.day.UTC(), class, coach, seat, next.from, next.to)
	case roll < reseatBelow:
		class, coach, seat := c.pickSeat(s.trip)
		return &totals.Reseated, c.write(ctx, s, &c.paid, `UPDATE seatgrid.tickets SET class = $2, coach = $3, seat = $4`+ifPaid, s.id, class, coach, seat)
	case roll < deleteBelow:
		return &totals.Deleted, c.write(ctx, s, nil, `DELETE FROM seatgrid.tickets`+ifPaid, s.id)
	default:
		document, name := Passenger(c.rng.IntN(c.Passengers))
		return &totals.HandedOver, c.write(ctx, s, &c.paid, `UPDATE seatgrid.tickets SET id_type = $2, id_number = $3, name = $4`+ifPaid,
			s.id, document.Type, document.Number, name)
	}
}

// write runs a statement that returns a ticket's id, and remembers the ticket in pile, if any.
func (c *clerk) write(ctx context.Context, s sale, pile *[]sale, sql string, args ...any) error {
	source := c.cluster.Sources[s.trip.Source]
	if err := source.Pool.QueryRow(ctx, sql, args...).Scan(&s.id); err != nil {
		return fmt.Errorf("%s: %w", source.Name, err)
	}
	switch {
	case pile == nil:
	case len(*pile) < remembered:
		*pile = append(*pile, s)
	default:
		(*pile)[c.rng.IntN(remembered)] = s
	}
	return nil
}

// recall takes a ticket out of a pile. It reports false if there is none, or its train has left.
func (c *clerk) recall(pile *[]sale) (sale, bool) {
	if len(*pile) == 0 {
		return sale{}, false
	}
	i := c.rng.IntN(len(*pile))
	last := len(*pile) - 1
	s := (*pile)[i]
	(*pile)[i] = (*pile)[last]
	*pile = (*pile)[:last]
	return s, s.departs > rail.InstantOf(c.Now())
}

// pickRide draws a ride that is still on sale. It favours early dates, as travellers do.
func (c *clerk) pickRide(suits func(*timetable.Trip) bool) (sale, error) {
	catalog := c.catalog.Load()
	now := c.Now()
	tt := catalog.Timetable
	first := max(catalog.Window.First, rail.DateOf(now.In(tt.Zone)))
	days := int(catalog.Window.Last-first) + 1
	for try := 0; try < rideTries && days > 0; try++ {
		day := first + rail.Date(min(c.rng.IntN(days), c.rng.IntN(days)))
		trip, runs := tt.Run(rail.NewRunID(tt.Trips[c.rng.IntN(len(tt.Trips))].No, day))
		if !runs || trip.Withdrawn || !suits(trip) {
			continue
		}
		a, b := c.rng.IntN(len(trip.Calls)), c.rng.IntN(len(trip.Calls))
		if a > b {
			a, b = b, a
		}
		s := sale{trip: trip, day: day, from: rail.Stop(a + 1), to: rail.Stop(b + 1)}
		s.departs = tt.Departs(trip, day, s.from)
		if a < b && trip.Calls[a].Board && trip.Calls[b].Alight && s.departs > rail.InstantOf(now) {
			return s, nil
		}
	}
	return sale{}, fmt.Errorf("%w: the window is %s to %s, and it is %s; import a later window, or set --now",
		errNothingOnSale, catalog.Window.First, catalog.Window.Last, now.In(tt.Zone).Format("2006-01-02 15:04"))
}

func (c *clerk) pickSeat(trip *timetable.Trip) (class string, coach, seat *int) {
	place := trip.Consist.Locate(rail.Seat(c.rng.IntN(seatsOf(trip))))
	return trip.Consist.Classes[place.Class].Name, place.CoachOrNil(), place.NumberOrNil()
}
