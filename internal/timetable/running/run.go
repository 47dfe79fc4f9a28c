package running

import (
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Run is how one run is going. The nil Run goes as timetabled, and all methods accept it.
type Run struct {
	delays    []rail.StopDelay // by stop, or empty
	skipped   []rail.Stop
	cancelled bool
}

// Resolve returns what holds for a run at the railway time now, or nil if it goes as timetabled.
// cancelled is its status in Postgres. For the status, the delays and the skipped stops separately, the
// operator's word holds if there is one, and otherwise the feed's until that expires.
func Resolve(d *rail.Disruption, cancelled bool, now rail.Instant) *Run {
	var feed rail.FeedReport
	if now < d.Feed.Expires {
		feed = d.Feed
	}
	r := &Run{delays: feed.Delays, skipped: feed.Skipped, cancelled: cancelled || feed.Cancelled && !d.Reinstated}
	if len(d.Delays) > 0 {
		r.delays = make([]rail.StopDelay, len(d.Delays))
		for i, delay := range d.Delays {
			r.delays[i] = rail.StopDelay{Arrival: delay, Departure: delay}
		}
	}
	if len(d.Skipped) > 0 || d.AllStopsServed {
		r.skipped = d.Skipped
	}
	if len(r.delays) == 0 && len(r.skipped) == 0 && !r.cancelled {
		return nil
	}
	return r
}

// Cancelled reports whether the run does not go.
func (r *Run) Cancelled() bool { return r != nil && r.cancelled }

// Skips reports whether the run passes a stop without calling there.
func (r *Run) Skips(stop rail.Stop) bool { return r != nil && slices.Contains(r.skipped, stop) }

// Serves reports whether the run goes, and calls at both stops.
func (r *Run) Serves(from, to rail.Stop) bool {
	return !r.Cancelled() && !r.Skips(from) && !r.Skips(to)
}

// ArrivalDelay returns how late the run reaches a stop.
func (r *Run) ArrivalDelay(stop rail.Stop) rail.Seconds { return r.delayAt(stop).Arrival }

// DepartureDelay returns how late the run leaves a stop.
func (r *Run) DepartureDelay(stop rail.Stop) rail.Seconds { return r.delayAt(stop).Departure }

func (r *Run) delayAt(stop rail.Stop) rail.StopDelay {
	if r == nil || stop < 1 || int(stop) > len(r.delays) {
		return rail.StopDelay{}
	}
	return r.delays[stop-1]
}

// Adjust gives a ride of this run its delays, and reports whether the run serves it. The ride never
// arrives before it leaves, even if a delay is said to shrink faster than a train can travel.
func (r *Run) Adjust(ride *timetable.Ride) (served bool) {
	ride.DepartsLate = r.DepartureDelay(ride.From)
	ride.ArrivesLate = max(r.ArrivalDelay(ride.To), ride.DepartsLate-rail.Seconds(ride.Arrives-ride.Departs))
	return r.Serves(ride.From, ride.To)
}
