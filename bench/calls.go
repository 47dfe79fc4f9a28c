package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// calls times everything else that users call, on one node and then journeys on three.
func (b *bench) calls() {
	r := b.railway(1, b.Tickets)
	c := r.serve(1).settled()
	c.rates()
	c.journeys()
	c.commands()
	for len(c.members) < 3 {
		c.add()
	}
	c.settled().journeys()
}

// besideCeiling compares a call with a constant reply of its size.
func (c *cluster) besideCeiling(name string, requests []request, status int) {
	c.scoped(func() {
		size := c.meanSize(c.bases()[0], requests, status)
		l := c.load(requests)
		constant := c.peer(peerSpec{Kind: ceiling, Size: size})
		alternate(fmt.Sprintf("%s, %d bytes: requests/s", name, size), min(c.Rounds, 3),
			contender{"seatgrid", func() float64 {
				l.refusals = status >= http.StatusBadRequest
				return l.rate(c.bases()...)
			}},
			contender{string(ceiling), func() float64 {
				l.refusals = false
				return l.rate(constant)
			}})
	})
}

func generate[T any](n int, one func() T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = one()
	}
	return all
}

func (r *railway) anyStation() timetable.StationIndex {
	calls := r.tt.Trips[r.random.IntN(len(r.tt.Trips))].Calls
	return calls[r.random.IntN(len(calls))].Station
}

// betweenCities widens a query to the cities of its stations.
func (r *railway) betweenCities(q workload.Query) workload.Query {
	for _, end := range []*string{&q.From, &q.To} {
		if city := r.tt.Places.At(must(r.tt.Place(*end)).Stations[0], places.CityLevel); city != nil {
			*end = city.ID
		}
	}
	return q
}

// rows is how many rides a query finds on the second day.
func (r *railway) rows(q workload.Query) int {
	return len(r.tt.Rides(nil, must(r.tt.Place(q.From)), must(r.tt.Place(q.To)), firstDay+1))
}

// widestQuery returns the one with most rows among many queries between cities.
func (r *railway) widestQuery() workload.Query {
	cities := generate(20_000, func() workload.Query { return r.betweenCities(r.queries(1)[0]) })
	cities = slices.DeleteFunc(cities, func(q workload.Query) bool { return q.From == q.To })
	return slices.MaxFunc(cities, func(a, b workload.Query) int { return r.rows(a) - r.rows(b) })
}

func (c *cluster) rates() {
	const n = 20_000
	cities := generate(n, func() workload.Query { return c.betweenCities(c.queries(1)[0]) })
	c.besideCeiling("availability between cities", availability(cities), http.StatusOK)
	widest := c.widestQuery()
	c.besideCeiling(fmt.Sprintf("%s to %s, %d rows", widest.From, widest.To, c.rows(widest)), availability([]workload.Query{widest}), http.StatusOK)
	c.besideCeiling("station search", generate(n, func() request {
		station := c.tt.Stations[c.anyStation()]
		text := []rune(station.Name)
		if len(station.Translations) > 0 && c.random.IntN(2) == 0 {
			text = []rune(station.Translations[0].Name)
		}
		return request{path: "/v1/stations?q=" + url.QueryEscape(string(text[:1+c.random.IntN(len(text))]))}
	}), http.StatusOK)
	c.besideCeiling("a run", generate(n, func() request {
		return request{path: fmt.Sprintf("/v1/runs/%s/%s", url.PathEscape(c.tt.Trips[c.random.IntN(len(c.tt.Trips))].ID), firstDay+1)}
	}), http.StatusOK)
	c.besideCeiling("lookup", c.lookups(n), http.StatusOK)
	c.besideCeiling("gate refusal", generate(n, func() request {
		return c.gate(passengerOf(c.random.IntN(c.passengers())), c.tt.Stations[c.anyStation()].ID, "exit")
	}), http.StatusOK)
	c.admissions()
}

func (r *railway) gate(who passenger, station, direction string) request {
	return request{path: "/v1/gates/check", key: r.key, body: must(json.Marshal(struct {
		passenger
		Station   string `json:"station"`
		Direction string `json:"direction"`
	}{who, station, direction}))}
}

func (c *cluster) admissions() {
	fmt.Println()
	reportLatency("gate admission, ms", c.latencies(c.bases()[0], c.entryChecks(1000)))
}

// entryChecks returns gate checks for up to n passengers who have a paid ticket.
func (c *cluster) entryChecks(n int) (requests []request) {
	rows := must(c.store.First().Pool.Query(c.ctx, `
		SELECT id_type, id_number, run_id, from_stop FROM seatgrid.tickets TABLESAMPLE SYSTEM (10)
		WHERE status = 'paid' AND service_date > $1 LIMIT $2`, firstDay.UTC(), n))
	for rows.Next() {
		var (
			who passenger
			t   rail.Ticket
		)
		check(rows.Scan(&who.Type, &who.Number, &t.Run, &t.From))
		trip, _ := c.tt.Run(t.Run)
		requests = append(requests, c.gate(who, c.tt.Stations[trip.Calls[t.From-1].Station].ID, "entry"))
	}
	check(rows.Err())
	return requests
}

func (c *cluster) journeys() {
	fmt.Printf("\njourneys with seats=1 on %d node(s), one at a time: ms\n", len(c.members))
	anywhere := func() workload.Query {
		q := c.queries(1)[0]
		q.To = c.tt.Stations[c.anyStation()].ID
		return q
	}
	for _, kind := range []struct {
		name string
		draw func() workload.Query
	}{
		{"two stops of one train", func() workload.Query { return c.queries(1)[0] }},
		{"any two stations, by traffic", anywhere},
		{"any two cities, by traffic", func() workload.Query { return c.betweenCities(anywhere()) }},
	} {
		requests := generate(500, func() request { return request{path: "/v1/journeys?seats=1&" + kind.draw().Parameters()} })
		reportLatency(kind.name, c.latencies(c.bases()[0], requests))
	}
}

func (c *cluster) commands() {
	fmt.Println("\ncommands: seconds")
	base := c.bases()[0]
	timed := func(name string, rounds int, arguments ...string) {
		report(name, generate(rounds, func() float64 {
			return seconds(func() {
				if output, err := exec.CommandContext(c.ctx, c.binary, arguments...).CombinedOutput(); err != nil {
					check(fmt.Errorf("%s: %w: %s", name, err, output))
				}
			})
		})...)
	}
	q, from := c.queries(1)[0], c.mark().Token(0)
	timed("query", 20, "query", q.From, q.To, q.Date, "--server", base)
	timed("verify", 1, "verify", "--server", base, "--key", c.key)
	timed("cdc replay", 1, "cdc", "replay", "--from", from, "--server", base, "--key", c.key)
	c.exec(`DROP DATABASE IF EXISTS bench_import`)
	empty := c.database("bench_import")
	timed("migrate", 1, "migrate", "--db", empty)
	timed("import", 1, "import", c.Feed, "--plan", c.Plan, "--from", firstDay.String(), "--db", empty)
}
