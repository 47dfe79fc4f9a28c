package orderdb

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// These errors say why a batch was not written.
var (
	ErrDeposed      = errors.New("another allocator has taken over")
	ErrOrderChanged = errors.New("an order or run changed meanwhile")
	ErrOtherVersion = errors.New("the source follows another version of the timetable")
	ErrSeatTaken    = errors.New("another program sold a seat first")
	ErrSeatLocked   = errors.New("another transaction keeps a seat or run locked")
)

// RefusedError means that a constraint or trigger which the operator has added refuses one of a batch's tickets.
type RefusedError struct {
	// Message is Postgres's. It leaves out the error's detail, which would quote the passenger's document.
	Message string
}

func (e *RefusedError) Error() string { return "the database refuses a ticket: " + e.Message }

// rehearsalPassed is the SQLSTATE with which Rehearse undoes a write that has worked.
const rehearsalPassed = "SG004"

// decisionErrors maps the SQLSTATE of a failed batch to its error. seatgrid's own functions raise the SG codes.
var decisionErrors = map[string]error{
	"SG001":                       ErrDeposed,
	"SG002":                       ErrOrderChanged,
	"SG003":                       ErrOtherVersion,
	pgerrcode.ExclusionViolation:  ErrSeatTaken,
	pgerrcode.UniqueViolation:     ErrSeatTaken,
	pgerrcode.LockNotAvailable:    ErrSeatLocked,
	pgerrcode.DeadlockDetected:    ErrSeatLocked,
	pgerrcode.ForeignKeyViolation: ErrOtherVersion, // an import has just renamed, withdrawn or removed the run
}

// explainFailure turns Postgres's error for a batch into one of this package's, if one fits.
func explainFailure(err error) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err
	case failure.ConstraintName == "seat_is_open" || failure.ConstraintName == "stop_is_served":
		return ErrOrderChanged // an operator has changed the run since its stock was read
	case brokeOperatorsRule(failure):
		return &RefusedError{Message: failure.Message}
	}
	if known, ok := decisionErrors[failure.Code]; ok {
		return known
	}
	return err
}

// brokeOperatorsRule reports whether a ticket was refused for its content, by a rule that is not seatgrid's.
// seatgrid's own rules fail only when the allocator has lost a race.
func brokeOperatorsRule(failure *pgconn.PgError) bool {
	for _, ownTrigger := range []string{"seatgrid.place_ticket(", "seatgrid.refuse_overlap("} {
		if strings.Contains(failure.Where, ownTrigger) {
			return false
		}
	}
	// A partition's constraints have names of their own, so the seat rule is also known by its column.
	seatRule := strings.Contains(failure.ConstraintName, "seat_is_sold_once") || strings.Contains(failure.ConstraintName, "seat_index")
	switch failure.Code {
	case pgerrcode.ExclusionViolation:
		return !seatRule && !strings.Contains(failure.Detail, "seat_index")
	case pgerrcode.UniqueViolation:
		return !strings.HasSuffix(failure.ConstraintName, "_pkey")
	}
	return pgerrcode.IsIntegrityConstraintViolation(failure.Code) || pgerrcode.IsDataException(failure.Code) || pgerrcode.IsPLpgSQLError(failure.Code)
}

// Decision is what becomes of a pending order.
type Decision struct {
	Order  *Pending
	Status Status
	Reason Reason
	// The rest is set if the order is held.
	Trip    *timetable.Trip
	Seats   []rail.Seat // by passenger
	Fare    rail.Money
	HasFare bool
}

// Batch is decisions that are written together.
type Batch struct {
	Epoch AllocatorEpoch
	// Version is that of the timetable under which the decisions were made.
	Version   rail.Version
	Terms     Terms
	Decisions []Decision
	// Claim is the batch's published claim, if it has one. The write ends it, and fails if it has ended already.
	Claim ClaimID
}

// Decide writes a batch, all or none of it.
func (s Store) Decide(ctx context.Context, batch Batch) error {
	statements := s.writeDecisions(batch)
	for _, decision := range batch.Decisions {
		if decision.Reason == DatabaseRefused {
			statements.Queue(`UPDATE seatgrid.orders SET detail = $2 WHERE id = $1`, decision.Order.ID, decision.Order.Refusal)
		}
	}
	if batch.Claim != 0 {
		statements.Queue(`SELECT seatgrid.end_claim($1)`, batch.Claim)
	}
	return s.db.Wrap(explainFailure(s.db.Pool.SendBatch(ctx, statements).Close()))
}

// Rehearse returns the error that Decide would, and writes nothing.
func (s Store) Rehearse(ctx context.Context, batch Batch) error {
	statements := s.writeDecisions(batch)
	statements.Queue(`DO $$ BEGIN SET CONSTRAINTS ALL IMMEDIATE; RAISE 'only a rehearsal' USING ERRCODE = '` + rehearsalPassed + `'; END $$`)
	err := s.db.Pool.SendBatch(ctx, statements).Close()
	if source.SQLState(err) == rehearsalPassed {
		return nil
	}
	return s.db.Wrap(explainFailure(err))
}

// seatColumns is seats as seatgrid.tickets names them.
type seatColumns struct{ coaches, seats []pgtype.Int2 }

// add returns the name of the seat's class.
func (c *seatColumns) add(trip *timetable.Trip, seat rail.Seat) (class string) {
	place := trip.Consist.Locate(seat)
	c.coaches = append(c.coaches, pgtype.Int2{Int16: int16(place.Coach), Valid: place.Coach != plan.NoCoach})
	c.seats = append(c.seats, pgtype.Int2{Int16: int16(place.Number), Valid: place.Number != plan.NoSeat})
	return trip.Consist.Classes[place.Class].Name
}

// writeDecisions returns the start of a transaction that takes one round trip.
func (s Store) writeDecisions(batch Batch) *pgx.Batch {
	// The batch travels as one array for each column. The seats of all orders share places and
	// fares, and firsts and lasts give each order's range there, counted from 1 as in SQL.
	n := len(batch.Decisions)
	var (
		ids                      = make(pgtype.FlatArray[ID], n)
		befores, afters, reasons = make([]string, n), make([]string, n), make([]string, n)
		trips, classes           = make([]string, n), make([]string, n)
		froms, tos               = make([]int16, n), make([]int16, n)
		firsts, lasts            = make([]int32, n), make([]int32, n)
		places                   = seatColumns{coaches: []pgtype.Int2{}, seats: []pgtype.Int2{}}
		fares                    = []int64{}
	)
	for i := range batch.Decisions {
		d := &batch.Decisions[i]
		ids[i] = d.Order.ID
		befores[i], afters[i] = string(d.Order.Status), string(d.Status)
		reasons[i] = string(d.Reason)
		froms[i], tos[i] = int16(d.Order.Legs[0].From), int16(d.Order.Legs[0].To)
		firsts[i], lasts[i] = int32(len(fares)+1), int32(len(fares)+len(d.Seats))
		fare := int64(-1) // stored as NULL
		switch kept := d.Order.KeptFare; {
		case kept == nil && d.HasFare:
			fare = int64(d.Fare)
		case kept != nil && kept.Hundredths != nil:
			fare = *kept.Hundredths
		}
		for _, seat := range d.Seats {
			trips[i] = d.Trip.ID
			classes[i] = places.add(d.Trip, seat)
			fares = append(fares, fare)
		}
	}
	var statements pgx.Batch
	statements.Queue(`
		SELECT seatgrid.decide_orders($1, $2, $3::interval + seatgrid.clock_correction($18),
		                              $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)`,
		batch.Epoch, batch.Version, batch.Terms.Hold, batch.Terms.Notify, ids, befores, afters, reasons, trips, classes, froms, tos,
		firsts, lasts, places.coaches, places.seats, fares, s.db.Clock.Now())
	return &statements
}

// SeatTrial is seats of one run that other transactions may be selling.
type SeatTrial struct {
	// Order is any of the run's orders.
	Order ID
	Trip  *timetable.Trip
	// Rides starts with the suspects: the seats of a write that found something locked.
	Rides    []SeatRide
	Suspects int
}

// SeatRide is a seat between two stops.
type SeatRide struct {
	Seat     rail.Seat
	From, To rail.Stop
}

// TrySeats reports whether each of a trial's seats is locked. A locked seat costs a millisecond. It leaves
// out the last seats if they would take more than timeAllowed, or if no suspect is locked.
func (s Store) TrySeats(ctx context.Context, trial SeatTrial, timeAllowed time.Duration) (locked []bool, err error) {
	var (
		places     seatColumns
		classes    []string
		froms, tos []int16
	)
	for _, ride := range trial.Rides {
		classes = append(classes, places.add(trial.Trip, ride.Seat))
		froms = append(froms, int16(ride.From))
		tos = append(tos, int16(ride.To))
	}
	err = s.db.Pool.QueryRow(ctx, `SELECT seatgrid.try_seats($1, $2, $3, $4, $5, $6, $7, $8, $9), seatgrid.commit_locally()`,
		trial.Order, trial.Trip.ID, classes, places.coaches, places.seats, froms, tos, trial.Suspects, timeAllowed).Scan(&locked, nil)
	return locked, s.db.Wrap(err)
}
