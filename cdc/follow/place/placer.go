package place

import (
	"fmt"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Outcome says what became of a row.
type Outcome uint8

const (
	// Placed means that the row is a ticket on an open run. The ticket need not be live.
	Placed Outcome = iota + 1
	// Problem means that the row may take a seat, but which one is not known.
	Problem
	// Waiting means that the row's day has not opened yet.
	Waiting
	// Over means that the row's day is before the sale window.
	Over
	// Void means that the row cannot be placed, and that its status takes no seat anyway.
	Void
)

// Result is what a Placer makes of a row.
type Result struct {
	Outcome Outcome

	// These are set for a row that is Placed. The ticket's ID is left zero.
	Ticket  rail.Ticket
	Trip    *timetable.Trip
	Class   rail.Class
	Fare    rail.Money
	HasFare bool

	// Cause says what is wrong with a Problem. It holds neither the row's document nor its name.
	Cause string
	// Affects is the open runs on which a Problem may take a seat.
	Affects []rail.RunID

	// Day is the service day of a row that is Waiting or Over, or the row's own date if it names no run.
	Day rail.Date
}

// Window says which runs are open.
type Window struct {
	First, Last rail.Date
	// Kept has the runs of other days that are still open, because they have tickets.
	Kept map[rail.RunID]bool
}

// Config is everything but the row that a Result depends on.
type Config struct {
	Timetable *timetable.Timetable
	Window    Window
	// Sells reports whether the followed databases sell the train with a public number.
	Sells func(train string) bool
	Key   rail.DocumentKey
}

// Placer places rows. It remembers what each spelling means, so it is not safe for concurrent use.
type Placer struct {
	config   Config
	trips    tripIndex
	stations stationIndex
	days     memo[day]
	sold     map[*timetable.Trip]bool
	labels   map[*timetable.Consist]*labelIndex
	rides    []ride // reused from row to row
}

// New indexes a timetable's names.
func New(config Config) *Placer {
	return &Placer{
		config:   config,
		trips:    newTripIndex(config.Timetable),
		stations: newStationIndex(config.Timetable),
		sold:     map[*timetable.Trip]bool{},
		labels:   map[*timetable.Consist]*labelIndex{},
	}
}

// Place places a row, whose values are in Postgres's text format and in the order of Column.
// It keeps none of them.
func (p *Placer) Place(values [][]byte) Result {
	r := row(values)
	status, known := r.status()
	result := p.placeWithStatus(r, status)
	if result.Outcome == Problem && known && !status.Live() {
		return Result{Outcome: Void}
	}
	return result
}

// placeWithStatus takes a zero status for one that is unknown.
func (p *Placer) placeWithStatus(r row, status rail.Status) Result {
	dateColumn := r.either(ServiceDate, Date)
	when, readable := p.days.get(r.text(dateColumn), parseDay)
	if !readable {
		return Result{Outcome: Problem, Cause: r.describe(dateColumn) + " is not a date that starts with its year"}
	}
	rides, cause := p.findRides(r, when)
	if cause != "" {
		return p.unplaced(rides, when, cause)
	}
	found := rides[0]
	switch {
	case !p.isOpen(found):
		return p.outsideWindow(found.day)
	case !p.sells(found.trip):
		return p.unplaced(rides, when, fmt.Sprintf("train %s is not among the mapping's `trains`", found.trip.Train))
	case status == 0:
		return p.unplaced(rides, when, r.describe(Status)+
			" is none of held, paid, collected, entered, exited, cancelled, expired, refunded and changed")
	case r[Ticket] == nil:
		return p.unplaced(rides, when, "ticket is null")
	}
	seat, cause := p.findSeat(r, found.trip)
	if cause != "" {
		return p.unplaced(rides, when, cause)
	}
	result := Result{Outcome: Placed, Trip: found.trip, Class: seat.class}
	result.Ticket = rail.Ticket{
		Run: found.run(), Seat: seat.index, From: found.from, To: found.to, Status: status, Document: r.document(&p.config.Key),
	}
	result.Fare, result.HasFare = r.fare()
	return result
}

// unplaced judges a row that may be on any of some rides, or on none. It is a fault only within the window.
func (p *Placer) unplaced(rides []ride, when day, cause string) Result {
	problem := Result{Outcome: Problem, Cause: cause}
	for _, candidate := range rides {
		if p.isOpen(candidate) && !slices.Contains(problem.Affects, candidate.run()) {
			problem.Affects = append(problem.Affects, candidate.run())
		}
	}
	inWindow := p.config.Window.First <= when.date && when.date <= p.config.Window.Last
	if inWindow || len(problem.Affects) > 0 {
		return problem
	}
	return p.outsideWindow(when.date)
}

func (p *Placer) outsideWindow(date rail.Date) Result {
	if date > p.config.Window.Last {
		return Result{Outcome: Waiting, Day: date}
	}
	return Result{Outcome: Over, Day: date}
}

func (p *Placer) isOpen(r ride) bool {
	window := p.config.Window
	return p.config.Timetable.Opens(r.trip, r.day, window.First, window.Last) || window.Kept[r.run()]
}

func (p *Placer) sells(trip *timetable.Trip) bool {
	sold, known := p.sold[trip]
	if !known {
		sold = p.config.Sells(trip.Train)
		p.sold[trip] = sold
	}
	return sold
}
