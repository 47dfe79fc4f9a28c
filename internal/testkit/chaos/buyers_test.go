package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	orderEvery = 150 * time.Millisecond
	holdTime   = 3 * time.Second
	// firstBuyer is a passenger number past all of the writers'.
	firstBuyer = 1000
	// buyersDay is a day of the window on whose runs the writers never sell.
	buyersDay = 2
)

// buyers order journeys that have a leg in each source, as a sales channel would. Each buyer pays,
// cancels or walks away, and gives up at the first refusal.
type buyers struct {
	*traffic
	// journeys are few, so that orders meet on the same runs. Their legs are in order of time.
	journeys [][]*timetable.Trip

	tally sync.Mutex
	// outcomes counts the buyers by how far they came.
	outcomes map[string]int
	payments []payment
}

// payment is an order that a node confirmed as paid, and the period from placing it to that reply.
type payment struct {
	order
	period
}

type order struct {
	ID      string
	Status  string
	Tickets []orderTicket
}

type orderTicket struct {
	ID                   rail.TicketID
	Status, Train, Class string
	Coach, Seat          int
}

type orderLeg struct {
	workload.Row
	Class string `json:"class"`
}

func newBuyers(tr *traffic) *buyers {
	b := &buyers{traffic: tr, outcomes: map[string]int{}}
	// An order's own record is in one source, so there is a journey that begins in each.
	for source := range rail.Source(sources) {
		journey := findJourney(tr.Timetable.Trips, source)
		require.NotNil(tr.t, journey, "no journey begins in source %d and ends in another", source.Ordinal())
		b.journeys = append(b.journeys, journey)
	}
	return b
}

// findJourney returns a trip of the source, and one of another source that leaves after it has arrived.
func findJourney(trips []timetable.Trip, source rail.Source) []*timetable.Trip {
	for i := range trips {
		for j := range trips {
			first, second := &trips[i], &trips[j]
			if first.Source == source && second.Source != source && first.Calls[len(first.Calls)-1].Arrives < second.Calls[0].Departs {
				return []*timetable.Trip{first, second}
			}
		}
	}
	return nil
}

// start sends buyers until stop, which may be called again.
func (b *buyers) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var all sync.WaitGroup
	all.Go(func() {
		for passenger := firstBuyer; pace.Sleep(ctx, orderEvery); passenger++ {
			all.Go(func() {
				outcome := b.buy(passenger, rand.New(rand.NewPCG(b.seed, uint64(passenger))))
				b.tally.Lock()
				defer b.tally.Unlock()
				b.outcomes[outcome]++
			})
		}
	})
	stop = func() { cancel(); all.Wait() }
	b.t.Cleanup(stop)
	return stop
}

// buy takes one buyer through an order, and returns how far that went.
func (b *buyers) buy(passenger int, random *rand.Rand) (outcome string) {
	var legs []orderLeg
	for _, trip := range pick(random, b.journeys) {
		leg, ok := b.findLeg(trip, random)
		if !ok {
			return "buyers found no train"
		}
		legs = append(legs, leg)
	}
	document, name := simulate.Passenger(passenger)
	body, err := json.Marshal(map[string]any{
		"legs":       legs,
		"passengers": []map[string]string{{"id_type": document.Type, "id_number": document.Number, "name": name}},
	})
	assert.NoError(b.t, err)

	var o order
	placed := time.Now()
	if !b.call(random, http.MethodPost, "/v1/orders?wait=2s", body, &o) || o.Status != "held" {
		return "buyers got no hold"
	}
	// Some take so long that their hold ends first, or a fault comes between.
	time.Sleep(time.Duration(random.Int64N(int64(holdTime * 5 / 4))))
	switch pick(random, []string{"pay", "pay", "cancel", "walk away"}) {
	case "pay":
		if !b.call(random, http.MethodPost, "/v1/orders/"+o.ID+"/pay", nil, &o) {
			return "buyers could not pay"
		}
		b.tally.Lock()
		defer b.tally.Unlock()
		b.payments = append(b.payments, payment{o, period{placed, time.Now()}})
		return "buyers paid"
	case "cancel":
		if b.call(random, http.MethodPost, "/v1/orders/"+o.ID+"/cancel", nil, &o) {
			return "buyers cancelled"
		}
	}
	return "buyers left a hold behind"
}

// findLeg searches for a train by its number, because its trip_id may have changed.
func (b *buyers) findLeg(trip *timetable.Trip, random *rand.Rand) (leg orderLeg, ok bool) {
	from := rail.Stop(1 + random.IntN(len(trip.Calls)-1))
	query := b.Query(rail.NewRunID(trip.No, b.First+buyersDay), from, rail.Stop(len(trip.Calls)))
	var found workload.Answer
	if !b.call(random, http.MethodGet, query.Path()+"&train="+trip.Train, nil, &found) {
		return leg, false
	}
	if !assert.NotEmpty(b.t, found.Trains, "%s is not on sale", trip.Train) {
		return leg, false
	}
	return orderLeg{Row: pick(random, found.Trains), Class: pick(random, trip.Consist.Classes).Name}, true
}

// refusals are the statuses that a fault, a lapsed hold or a renamed trip may cause.
var refusals = []int{http.StatusAccepted, http.StatusNotFound, http.StatusConflict, http.StatusServiceUnavailable}

// call asks some running node, and reports whether it answered 200. Broken connections are the readers' to judge.
func (b *buyers) call(random *rand.Rand, method, path string, body []byte, into any) bool {
	var urls []string
	for _, h := range b.hosts {
		if l := h.life.Load(); l != nil {
			urls = append(urls, l.URL)
		}
	}
	if urls == nil {
		return false
	}
	reply, err := send(method, pick(random, urls)+path, b.Keys[state.RoleSales], body)
	if err != nil || slices.Contains(refusals, reply.Status) {
		return false
	}
	asked := fmt.Sprintf("%s %s: %s", method, path, reply.Body)
	return assert.Equal(b.t, http.StatusOK, reply.Status, asked) && assert.NoError(b.t, json.Unmarshal(reply.Body, into), asked)
}

// awaitPayment waits until an order that is placed from now on has been paid for.
func (b *buyers) awaitPayment() {
	b.t.Helper()
	since := time.Now()
	require.Eventually(b.t, func() bool {
		b.tally.Lock()
		defer b.tally.Unlock()
		return slices.ContainsFunc(b.payments, func(p payment) bool { return p.from.After(since) })
	}, testcluster.Patience, 20*time.Millisecond, "nobody can buy")
}

// assertPaymentsStand requires each paid order to show the seats that were paid for, unless a failover
// may have lost a part of it.
func (b *buyers) assertPaymentsStand() {
	b.t.Helper()
	url, checked := b.running()[0].life.Load().URL, 0
	for _, p := range b.payments {
		if slices.ContainsFunc(b.losses, p.overlaps) {
			continue
		}
		checked++
		reply := testcluster.Call(b.t, http.MethodGet, url+"/v1/orders/"+p.ID, b.Keys[state.RoleSales], nil)
		want := order{ID: p.ID, Status: "paid", Tickets: slices.Clone(p.Tickets)}
		for i := range want.Tickets {
			want.Tickets[i].Status = "paid"
		}
		assert.Len(b.t, want.Tickets, sources, "order %s was paid at %s", p.ID, p.to.Format(clockTime))
		assert.Equal(b.t, want, testcluster.Decode[order](b.t, reply, http.StatusOK), "it was paid at %s", p.to.Format(clockTime))
	}
	assert.Positive(b.t, checked, "no order was paid for")
}
