package compute

import (
	"context"
	"errors"
	"slices"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Railway is one edition of the timetable, prepared for counting.
type Railway struct {
	*timetable.Timetable
	Edition rail.Edition
	// rationed is by TripIndex, and spares a query the load of each Trip.
	rationed []bool
}

// NewRailway prepares an edition.
func NewRailway(tt *timetable.Timetable, edition rail.Edition) *Railway {
	r := &Railway{Timetable: tt, Edition: edition, rationed: make([]bool, len(tt.Trips))}
	for i := range tt.Trips {
		r.rationed[i] = tt.Trips[i].Rationed()
	}
	return r
}

// An item's arguments are the run, and its stops with these flags.
const (
	askRationed = 1 << (16 + iota)
	askEveryPair
	askNothing
)

// Count is one question about many rides. It is meant to be reused.
type Count struct {
	grid.Read
	railway *Railway
}

// Start empties the count. Quotas are judged at the railway time now.
func (c *Count) Start(railway *Railway, now rail.Instant, fresh grid.Freshness) {
	fresh.Edition = railway.Edition
	c.Reset(Kind, fresh)
	c.railway, c.Header = railway, le.AppendUint64(c.Header, uint64(now))
}

// AddRides asks about rides. Results are numbered in the order of asking.
func (c *Count) AddRides(rides []timetable.Ride) {
	for i := range rides {
		ride := &rides[i]
		ask := uint64(ride.From) | uint64(ride.To)<<8
		if c.railway.rationed[ride.Trip] {
			ask |= askRationed
		}
		c.Add(ride.Source, Hash(ride.Run), uint64(ride.Run), ask)
	}
}

// AddRun asks about every pair of a run's stops. Read its result with Pair.
func (c *Count) AddRun(run rail.RunID, trip *timetable.Trip) {
	c.Add(trip.Source, Hash(run), uint64(run), askEveryPair|askRationed)
}

// Ask counts on the nodes that hold the runs.
func (c *Count) Ask(ctx context.Context, g *grid.Grid) error {
	if len(c.Items) > 0 {
		return g.Ask(ctx, &c.Read)
	}
	// Even "no trains" needs proof that the timetable is current, and any source can give it.
	var err error
	for source := range rail.Source(g.Sources()) {
		c.Reset(Kind, c.Fresh)
		c.Add(source, 0, 0, askNothing)
		if err = g.Ask(ctx, &c.Read); err == nil || errors.Is(err, grid.ErrOutdated) {
			break
		}
	}
	return err
}

// Probe returns why some partition cannot be answered for, or nil.
func Probe(ctx context.Context, g *grid.Grid, fresh grid.Freshness) error {
	var r grid.Read
	r.Reset(Kind, fresh)
	for source := range rail.Source(g.Sources()) {
		for p := range grid.Hash(grid.Partitions) {
			r.Add(source, p, 0, askNothing)
		}
	}
	return g.Ask(ctx, &r)
}

// Remaining is the seats on sale for a ride, by class. It is empty if the run is cancelled,
// or missing from Postgres.
type Remaining []byte

// Remaining returns the i-th result, valid until Start.
func (c *Count) Remaining(i int) Remaining { return c.Result(i) }

// Cancelled reports whether the run is cancelled.
func (r Remaining) Cancelled() bool { return len(r) == 0 }

// Classes returns how many classes the run has.
func (r Remaining) Classes() int { return len(r) / 2 }

// Of returns the count of one class.
func (r Remaining) Of(class rail.Class) int { return int(le.Uint16(r[2*int(class):])) }

// Pair picks one ride out of the result of AddRun.
func (r Remaining) Pair(trip *timetable.Trip, from, to rail.Stop) Remaining {
	size := len(r) / pairs(rail.Stop(len(trip.Calls)))
	return r[pair(from, to)*size:][:size]
}

// Answerer counts for the nodes that ask. railway returns this node's current edition, or nil.
func Answerer(railway func() *Railway) grid.Answerer {
	return func(r *grid.Read, copies *grid.Copies, which []int32) {
		for group := range slices.Chunk(which, groupSize) {
			answerGroup(r, copies, group, railway)
		}
	}
}

const groupSize = 64

// answerGroup works in passes, because each run costs two cache misses: loads that no branch waits
// for overlap, where one run after another they would queue.
func answerGroup(r *grid.Read, copies *grid.Copies, which []int32, railway func() *Railway) {
	var (
		tables [groupSize]*Runs
		slots  [groupSize]*slot
		counts [groupSize]pairTable
		warm   uint32
	)
	for n, i := range which {
		it := &r.Items[i]
		runs := copies[it.Partition()].Entries[Kind].(*Runs)
		if tables[n] = runs; len(runs.slots) > 0 {
			warm += runs.slots[it.Hash.Slot(len(runs.slots))].idLow
		}
	}
	for n, i := range which {
		it := &r.Items[i]
		s, ask := tables[n].find(rail.RunID(it.Arg[0]), it.Hash), it.Arg[1]
		from, to := rail.Stop(ask), rail.Stop(ask>>8)
		if slots[n] = s; s != nil && s.state == used && ask < askRationed && 1 <= from && from < to && to <= s.stops && s.stops <= maxTableStops {
			counts[n] = tables[n].tables[int(s.table)+pair(from, to)*int(s.classes):][:s.classes]
		}
	}
	for _, row := range counts[:len(which)] {
		if len(row) > 0 {
			warm += uint32(row[0])
		}
	}
	keep(warm)
	for n, i := range which {
		start, outcome := len(r.Out), grid.Answered
		for _, count := range counts[n] {
			r.Out = le.AppendUint16(r.Out, count)
		}
		if counts[n] == nil {
			outcome = tables[n].answerFromSeats(r, slots[n], r.Items[i].Arg[1], railway)
		}
		if outcome == grid.Answered {
			r.Answer(i, start)
		} else {
			r.Refuse(i, outcome)
		}
	}
}

// keep stops the compiler from dropping loads that only warm the cache.
//
//go:noinline
func keep(uint32) {}

// answerFromSeats covers all that a pair table cannot.
func (r *Runs) answerFromSeats(read *grid.Read, s *slot, ask uint64, railway func() *Railway) grid.Outcome {
	switch {
	case ask&askNothing != 0:
		return grid.Answered
	case len(read.Header) < 8:
		return grid.Faulted
	case s == nil && r.sweptBy > rail.Instant(le.Uint64(read.Header)):
		return grid.Faulted // a clock that was ahead of the asker's may have swept the run
	case s == nil || s.absent():
		// The copy is complete, so Postgres lacks the run and would refuse to sell it. Status names it.
		return grid.Answered
	case r.seats[s.seats].extra.inDebt():
		return grid.Faulted
	case s.state&cancelled != 0:
		return grid.Answered
	}
	seats, sale := &r.seats[s.seats], sale{day: s.id().Date(), now: rail.Instant(le.Uint64(read.Header))}
	if ask&askRationed != 0 {
		if sale.railway = railway(); sale.railway == nil || sale.railway.Edition.Version != read.Fresh.Edition.Version {
			return grid.Behind
		}
		var ok bool
		if sale.trip, ok = sale.railway.Run(s.id()); !ok {
			return grid.Faulted
		}
		if len(sale.trip.Calls) != int(s.stops) {
			return grid.Answered // its row was altered, which leaves it as good as missing
		}
	}
	if ask&askEveryPair == 0 {
		from, to := rail.Stop(ask), rail.Stop(ask>>8)
		if seats.hasRide(from, to) { // else its row was altered, and Postgres would refuse the ride
			read.Out = sale.appendRemaining(read.Out, seats, from, to)
		}
		return grid.Answered
	}
	for last := range rail.Stop(seats.legs()) {
		for first := range last + 1 {
			read.Out = sale.appendRemaining(read.Out, seats, first+1, last+2)
		}
	}
	return grid.Answered
}

// sale is the circumstances that quotas depend on. Without a trip there are none.
type sale struct {
	railway *Railway
	trip    *timetable.Trip
	day     rail.Date
	now     rail.Instant
}

func (s *sale) appendRemaining(b []byte, seats *Seats, from, to rail.Stop) []byte {
	var blocks [8]timetable.Block
	withheld, open := blocks[:0], true
	if s.trip != nil {
		withheld, open = s.railway.Sale(withheld, s.trip, s.day, from, to, s.now)
	}
	for class := range rail.Class(len(seats.ends)) {
		n := 0
		if open {
			n = seats.Remaining(class, from, to, withheld)
		}
		b = le.AppendUint16(b, uint16(n))
	}
	return b
}
