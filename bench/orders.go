package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// rushConnections is more than for a read, because each waits for a commit.
const rushConnections = 256

type leg struct {
	TripID      string    `json:"trip_id"`
	ServiceDate string    `json:"service_date"`
	FromStop    rail.Stop `json:"from_stop"`
	ToStop      rail.Stop `json:"to_stop"`
	Class       string    `json:"class"`
}

// anyLeg draws a ride on one of the trips.
func (r *railway) anyLeg(trips []*timetable.Trip, day rail.Date) leg {
	for {
		trip := trips[r.random.IntN(len(trips))]
		x, y := rail.Stop(1+r.random.IntN(len(trip.Calls))), rail.Stop(1+r.random.IntN(len(trip.Calls)))
		if ride, err := r.tt.Ride(rail.NewRunID(trip.No, day), min(x, y), max(x, y)); err == nil {
			return leg{trip.ID, day.String(), ride.From, ride.To, hotClass}
		}
	}
}

// request orders a seat for a passenger who holds no ticket.
func (s *sale) request(l leg, query string) request {
	s.buyers++
	document, name := simulate.Passenger(s.buyers)
	return request{path: "/v1/orders" + query, key: s.key, body: must(json.Marshal(struct {
		Legs       []leg       `json:"legs"`
		Passengers []passenger `json:"passengers"`
	}{[]leg{l}, []passenger{{document.Type, document.Number, name}}}))}
}

// drained waits until the allocator has decided every order.
func (r *railway) drained() {
	r.await(2*time.Millisecond, func() (err error) {
		var queued bool
		check(r.store.First().Pool.QueryRow(r.ctx, `
			SELECT (SELECT coalesce(sum(orders), 0) FROM seatgrid.orders_in) > (SELECT coalesce(sum(orders), 0) FROM seatgrid.orders_out)`).Scan(&queued))
		if queued {
			err = errors.New("orders are still queued")
		}
		return err
	})
}

// holdAllocator keeps every node from allocating until release is called.
func (r *railway) holdAllocator() (release func()) {
	r.exec(`UPDATE seatgrid.allocator_lease SET holder = 'bench', ends_at = 'infinity'`)
	r.exec(`UPDATE seatgrid.allocator_fence SET epoch = epoch + 1`)
	return func() { r.exec(`UPDATE seatgrid.allocator_lease SET ends_at = '-infinity'`) }
}

// intake measures orders through HTTP.
func (s *sale) intake() {
	c := s.serve(1).settled()
	base := c.bases()[0]
	var trips []*timetable.Trip
	for i := range s.tt.Trips {
		if trip := &s.tt.Trips[i]; seatsOf(trip) >= 400 && !trip.Rationed() {
			trips = append(trips, trip)
		}
	}
	// Each round needs new passengers, and trains with seats left.
	fresh := func(n int, query string) []request {
		return generate(n, func() request {
			return s.request(s.anyLeg(trips, s.day+1+rail.Date(s.random.IntN(spareDays))), query)
		})
	}
	constant := s.peer(peerSpec{Kind: ceiling, Size: s.meanSize(base, fresh(100, ""), http.StatusAccepted)})
	const selling, heldBack = "while the same cores sell each one", "with the allocator held back"
	for _, setting := range []string{selling, heldBack} {
		var l *load
		alternate(fmt.Sprintf("orders accepted for any of %d runs, fsync on, %s: requests/s", len(trips)*spareDays, setting), min(s.Rounds, 3),
			contender{"seatgrid", func() float64 {
				l = s.load(fresh(int(60_000*s.Round.Seconds()), ""))
				l.connections = rushConnections
				defer s.drained()
				if setting == heldBack {
					defer s.holdAllocator()()
				}
				return l.rate(base)
			}},
			contender{string(ceiling), func() float64 { return l.rate(constant) }})
	}
	fmt.Println()
	reportLatency("an order until it is held, ms", s.latencies(base, fresh(200, "?wait=5s")))

	// The last round of the allocation left no seat for a whole trip.
	c.besideCeiling("sold-out refusal", generate(20_000, func() request {
		trip := s.trains[s.random.IntN(hotTrains)]
		return s.request(leg{trip.ID, s.day.String(), 1, rail.Stop(len(trip.Calls)), hotClass}, "")
	}), http.StatusConflict)
}
