package main

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// probe is a ticket whose refund shows in one query.
type probe struct {
	*cluster
	id   rail.TicketID
	path string
}

// probe picks a ticket on a train that the simulated sales are unlikely to touch meanwhile.
func (c *cluster) probe() *probe {
	p := &probe{cluster: c}
	var t rail.Ticket
	check(c.store.First().Pool.QueryRow(c.ctx, `
		SELECT id, run_id, from_stop, to_stop FROM seatgrid.tickets WHERE status = 'paid' AND service_date = $1 LIMIT 1`, (firstDay+1).UTC(),
	).Scan(&p.id, &t.Run, &t.From, &t.To))
	p.path = c.pathOf(must(c.tt.Ride(t.Run, t.From, t.To)))
	return p
}

// delay refunds the ticket or takes that back, and returns how long a node's count takes to move.
func (p *probe) delay(base string) time.Duration {
	var before string
	p.await(time.Millisecond, func() error { // an overloaded node may shed the query
		answer, err := workload.Ask(p.ctx, base+p.path)
		if err == nil {
			before = fmt.Sprint(answer.Trains)
		}
		return err
	})
	var committed time.Time
	check(p.store.First().Pool.QueryRow(p.ctx, `
		UPDATE seatgrid.tickets SET status = CASE status WHEN 'paid' THEN 'refunded' ELSE 'paid' END WHERE id = $1 RETURNING clock_timestamp()`, p.id,
	).Scan(&committed))
	p.await(500*time.Microsecond, func() error {
		answer, err := workload.Ask(p.ctx, base+p.path)
		if err != nil {
			return err
		}
		// Another sale on the train can move the count, or cancel this change out; the position tells.
		reached := must(rail.ParseToken(answer.Position, len(p.store.Sources)))[0].AsOf()
		if reached.Before(committed) || fmt.Sprint(answer.Trains) == before && reached.Sub(committed) < time.Second {
			err = errors.New("the change does not show")
		}
		return err
	})
	return time.Since(committed)
}

func (c *cluster) visible() {
	p := c.settled().probe()
	c.withWrites(func() {
		alternate("commit to visible, 3 nodes, with writes: p99 in ms", c.Rounds,
			contender{"seatgrid", func() float64 {
				var delays series
				for began := time.Now(); time.Since(began) < c.Round; time.Sleep(time.Duration(5000+c.random.IntN(4000)) * time.Microsecond) {
					delays = append(delays, milliseconds(p.delay(c.members[len(delays)%len(c.members)].URL)))
				}
				return delays.quantile(0.99)
			}},
			contender{"a reader that discards pgoutput", func() float64 { return c.discarder().delays().quantile(0.99) }},
		)
	})
}

// pathOf returns the query that shows a ride, and no other train.
func (r *railway) pathOf(ride timetable.Ride) string {
	return workload.Query{
		From: r.tt.Stations[ride.FromStation].ID, To: r.tt.Stations[ride.ToStation].ID, Date: r.tt.Today(ride.FromStation, ride.Departs).String(),
	}.Path() + "&train=" + url.QueryEscape(r.tt.Trips[ride.Trip].Train)
}

// delays reads for one round, and returns the milliseconds from each commit to its arrival.
func (d *discarder) delays() (delays series) {
	began := time.Now()
	d.read(func(_ uint64, committed time.Time) bool {
		if committed.Sub(began) > d.Round/10 { // past its own start-up
			delays = append(delays, milliseconds(time.Since(committed)))
		}
		return time.Since(began) < d.Round
	})
	return delays
}
