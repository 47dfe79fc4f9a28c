package booking

import (
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// stockLife is how long a run's seats may be remembered. Meanwhile a seat that another program frees
// is passed over, and one that it sells costs a retry.
const stockLife = 5 * time.Second

// stock is what the allocator knows of a run's seats.
type stock struct {
	railway *compute.Railway
	// trip is nil if the source no longer has the run.
	trip      *timetable.Trip
	layout    seating.Layout
	seats     compute.Seats
	cancelled bool
	readAt    time.Time
	// shunned is seats that another program's open transaction may be selling.
	shunned []rail.Seat

	// The waitlist needs another look at closes, or when fewer blocks than this are kept.
	closes rail.Instant
	blocks int
}

func (s *stock) load(railway *compute.Railway, layoutOf func(*compute.Railway, *timetable.Consist) seating.Layout, run *orderdb.RunTickets) {
	*s = stock{railway: railway, cancelled: run.Cancelled, readAt: time.Now(), shunned: s.shunned}
	trip, runs := railway.Run(run.Run)
	if !runs || !run.Exists {
		return
	}
	s.trip, s.layout = trip, layoutOf(railway, trip.Consist)
	s.seats = compute.NewSeats(rail.Run{Stops: rail.Stop(len(trip.Calls)), ClassSeats: trip.Consist.ClassSeats()})
	for _, taken := range run.Taken {
		s.seats.Take(orderdb.Taken(taken).Unpack())
	}
}

func (s *stock) recent() bool { return time.Since(s.readAt) < stockLife }

// kept returns every block that is not yet released: no ride from stop 0 is entitled to any.
func (s *stock) kept(run rail.RunID, now rail.Instant) []timetable.Block {
	if s.trip == nil {
		return nil
	}
	blocks, _ := s.railway.Sale(nil, s.trip, run.Date(), 0, 0, now)
	return blocks
}

// outdated reports whether time or a new plan may have moved the run's waitlist.
func (s *stock) outdated(railway *compute.Railway, run rail.RunID, now rail.Instant) bool {
	return s.railway != railway || now >= s.closes || time.Since(s.readAt) > reviewEvery || len(s.kept(run, now)) != s.blocks
}

// shun remembers the seats of a batch that could not be smaller, and still met a lock.
func (s *stock) shun(decisions []orderdb.Decision) {
	held := slices.DeleteFunc(slices.Clone(decisions), func(d orderdb.Decision) bool { return d.Status != orderdb.OrderHeld })
	if len(held) == 1 || len(held) > 1 && held[0].Order.Status == orderdb.OrderWaitlisted {
		for _, d := range held {
			s.shunned = append(s.shunned, d.Seats...)
		}
		slices.Sort(s.shunned)
		s.shunned = slices.Compact(s.shunned)
	}
}

// unshunned narrows the seats on sale, if that leaves enough.
func (s *stock) unshunned(onSale []rail.Seat, party int) []rail.Seat {
	if len(s.shunned) == 0 {
		return onSale
	}
	others := slices.DeleteFunc(slices.Clone(onSale), func(seat rail.Seat) bool {
		_, found := slices.BinarySearch(s.shunned, seat)
		return found
	})
	if len(others) < party {
		s.shunned = nil // by now they may be free
		return onSale
	}
	return others
}

// layouts keeps the layouts of one timetable.
type layouts struct {
	mu        sync.Mutex
	timetable *timetable.Timetable
	byConsist map[*timetable.Consist]seating.Layout
}

func (l *layouts) of(railway *compute.Railway, consist *timetable.Consist) seating.Layout {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timetable != railway.Timetable {
		l.timetable, l.byConsist = railway.Timetable, map[*timetable.Consist]seating.Layout{}
	}
	if l.byConsist[consist] == nil {
		l.byConsist[consist] = seating.NewLayout(consist)
	}
	return l.byConsist[consist]
}
