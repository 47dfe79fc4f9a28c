package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/MobilityData/gtfs-realtime-bindings/golang/gtfs"
	"google.golang.org/protobuf/proto"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// updatedRuns is how many runs one realtime message changes, if a day has that many.
const updatedRuns = 5000

// realtime measures how soon a large message of trip updates shows, and what it costs the queries. All the
// changed runs and all the queries are on one day, as on a real day of disruption.
func (b *bench) realtime() {
	c := b.railway(1, b.Tickets).serve(3).settled()
	day := firstDay + 3
	trips := c.tripsOn(day, updatedRuns)
	onTime := c.tripUpdates(nil, day)

	fmt.Printf("\ntrip updates for %d runs, with a delay for each stop; 3 nodes\n", len(trips))
	var visible series
	for range c.Rounds {
		c.postRealtime(onTime)
		message := c.tripUpdates(trips, day)
		visible = append(visible, 1000*seconds(func() { c.requireLate(c.postRealtime(message), trips[0], day) }))
	}
	report("from posting to visible on every node, ms", visible...)

	queries := generate(20_000, func() workload.Query { return workload.Draw(c.random, c.tt, day, 1) })
	journeys := generate(5000, func() request {
		q := workload.Draw(c.random, c.tt, day, 1)
		q.To = c.tt.Stations[c.anyStation()].ID
		return request{path: "/v1/journeys?seats=1&" + q.Parameters()}
	})
	late := c.tripUpdates(trips, day)
	compare := func(title string, l *load) {
		under := func(message []byte) func() float64 {
			return func() float64 {
				c.postRealtime(message)
				return l.rate(c.settled().bases()...)
			}
		}
		l.rate(c.bases()...) // the nodes build their indexes on first use
		alternate(title+": requests/s", c.Rounds, contender{"with the updates", under(late)}, contender{"without them", under(onTime)})
	}
	compare("availability", c.load(availability(queries)))
	journeyLoad := c.load(journeys)
	journeyLoad.connections = 6
	compare("journeys between any two stations", journeyLoad)
	c.postRealtime(onTime) // the database may be kept for other suites
}

// tripsOn draws up to n of the trips that run on a day.
func (r *railway) tripsOn(day rail.Date, n int) (trips []*timetable.Trip) {
	for _, i := range r.random.Perm(len(r.tt.Trips)) {
		if trip := &r.tt.Trips[i]; len(trips) < n && r.tt.RunsOn(trip, day) {
			trips = append(trips, trip)
		}
	}
	return trips
}

// tripUpdates returns a complete message in which each trip leaves from 1 to 60 minutes late, and then loses or
// makes up as much as a minute at each stop.
func (r *railway) tripUpdates(trips []*timetable.Trip, day rail.Date) []byte {
	message := &gtfs.FeedMessage{Header: &gtfs.FeedHeader{GtfsRealtimeVersion: new("2.0")}}
	for _, trip := range trips {
		update := &gtfs.TripUpdate{Trip: &gtfs.TripDescriptor{TripId: &trip.ID, StartDate: new(day.UTC().Format("20060102"))}}
		delay := 60 * (1 + r.random.Int32N(60))
		for _, call := range trip.Calls {
			update.StopTimeUpdate = append(update.StopTimeUpdate, &gtfs.TripUpdate_StopTimeUpdate{
				StopId: &r.tt.Stations[call.Station].ID, Arrival: &gtfs.TripUpdate_StopTimeEvent{Delay: new(delay)},
			})
			delay = max(delay+60*(r.random.Int32N(3)-1), 0)
		}
		message.Entity = append(message.Entity, &gtfs.FeedEntity{Id: &trip.ID, TripUpdate: update})
	}
	return must(proto.Marshal(message))
}

// postRealtime has the first node store a message, and returns the position after it.
func (c *cluster) postRealtime(message []byte) wire.Position {

	var result wire.RealtimeResult
	check(json.Unmarshal(must(request{path: "/v1/realtime", key: c.key, body: message}.send(c.ctx, c.bases()[0], http.StatusOK)), &result))
	if result.Outcome != "applied" || len(result.Examples) > 0 {
		check(fmt.Errorf("the message was %s, and these were passed over: %q", result.Outcome, result.Examples))
	}
	return result.Position
}

// requireLate waits until every node has reached a position, and fails unless each then shows a trip as late.
func (c *cluster) requireLate(position wire.Position, trip *timetable.Trip, day rail.Date) {
	origin := trip.Calls[0].Station
	q := workload.Query{
		From: c.tt.Stations[origin].ID, To: c.tt.Stations[trip.Calls[1].Station].ID, Date: c.tt.Today(origin, c.tt.Departs(trip, day, 1)).String(),
	}
	ask := request{path: q.Path() + "&train=" + url.QueryEscape(trip.ID) + "&after=" + url.QueryEscape(string(position))}
	together(len(c.members), func(i int) {
		if answer := must(ask.send(c.ctx, c.members[i].URL, http.StatusOK)); !bytes.Contains(answer, []byte("expected_departs")) {
			check(fmt.Errorf("trip %s is not shown as late: %s", trip.ID, answer))
		}
	})
}
