package compute

import (
	"context"
	"errors"
	"math/bits"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Railway is one edition of the timetable, prepared for counting.
type Railway struct {
	*timetable.Timetable
	Edition rail.Edition
	// rationed is Trip.Rationed by TripIndex. It saves a query a cache miss on each Trip.
	rationed []bool
	sellers  sellerCache
}

// NewRailway prepares an edition.
func NewRailway(tt *timetable.Timetable, edition rail.Edition) *Railway {
	r := &Railway{Timetable: tt, Edition: edition, rationed: make([]bool, len(tt.Trips))}
	for i := range tt.Trips {
		r.rationed[i] = tt.Trips[i].Rationed()
	}
	return r
}

// A count's header is the railway time. An item's first argument is the run. Its second has the
// boarding stop in the low byte, the alighting stop in the next, and these flags above them.
const (
	// askRationed says that quotas or sale times may apply, which a pair table does not know of.
	askRationed = 1 << (16 + iota)
	// askEveryPair asks about every ride of the run, in place of the two stops.
	askEveryPair
	// askNothing only tests that the partition has a copy that may answer.
	askNothing
	// askDisrupted asks for all the partition's runs that are cancelled or have a disruption.
	askDisrupted
	// askSourceOnly takes a copy however little it has of the railway's own databases.
	askSourceOnly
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
	c.railway = railway
	c.Header = le.AppendUint64(c.Header, uint64(now))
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

// AddSources makes the stamp speak for the sources whose bits are set, even if no ride is in them. Call
// it after AddRides.
func (c *Count) AddSources(g *grid.Grid, sources uint16) {
	for rest := sources &^ c.Sources(); rest != 0; rest &= rest - 1 {
		addProbe(&c.Read, g, rail.Source(bits.TrailingZeros16(rest)))
	}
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
		err = g.Ask(ctx, &c.Read)
		if err == nil || errors.Is(err, grid.ErrOutdated) {
			break
		}
	}
	return err
}

// Probe returns why some partition cannot be answered for, or nil. It disregards the railway's own
// databases, since no other node would do better while one of them is down.
func Probe(ctx context.Context, g *grid.Grid, fresh grid.Freshness) error {
	for source := range rail.Source(g.Sources()) {
		if err := ProbeSource(ctx, g, source, fresh); err != nil {
			return err
		}
	}
	return nil
}

// ProbeSource is Probe for the partitions of one source.
func ProbeSource(ctx context.Context, g *grid.Grid, source rail.Source, fresh grid.Freshness) error {
	var r grid.Read
	r.Reset(Kind, fresh)
	for p := range grid.Hash(grid.Partitions) {
		r.Add(source, p, 0, askNothing|askSourceOnly)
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

// Pair picks one ride's counts out of the result of AddRun. Only the whole result says whether they are exact.
func (r Remaining) Pair(trip *timetable.Trip, from, to rail.Stop) Remaining {
	size := 2 * r.Classes() / pairs(rail.Stop(len(trip.Calls)))
	return r[pair(from, to)*size:][:size]
}
