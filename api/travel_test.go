package api_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/demo/sample"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// throughRidesOnly keeps a class for rides from end to end, so that shorter ones are offered a longer ticket.
const throughRidesOnly = `quotas:
  - match: G11
    blocks: [{class: business, coaches: [1], board_at: [origin], as_far_as: [terminus]}]
`

// offer is a journey or an alternative, with its legs as the API wrote them.
type offer struct {
	Kind string
	Ride *client.Ride
	Legs json.RawMessage
}

// gateVisit is one check that a traveller meets, and what it must say.
type gateVisit struct {
	at   time.Time
	what string
	client.GateCheck
	reason string
}

// travellers buy offers, and plan their way through the gates.
type travellers struct {
	network
	random *rand.Rand
	count  int
	kinds  map[string]int
	visits []gateVisit
	// ridden is the tickets that must be used up in the end.
	ridden []client.TicketID
}

// TestEveryOfferGetsItsPassengerInAndOut orders and pays for seeded journeys and alternatives, and then
// runs the railway's clock through all their entries and exits.
func TestEveryOfferGetsItsPassengerInAndOut(t *testing.T) {
	t.Parallel()
	feed, err := gtfs.ReadFS(sample.Files(), nil)
	require.NoError(t, err)
	salesPlan, err := plan.Parse("plan.yaml", append(sample.Plan(), throughRidesOnly...))
	require.NoError(t, err)
	tt, err := timetable.Build(feed, salesPlan, 2)
	require.NoError(t, err)
	n := startNetwork(t, testcluster.Options{Sources: 2, Days: 4, Timetable: tt})
	all := &travellers{network: n, random: rand.New(rand.NewPCG(11, 0)), kinds: map[string]int{}}

	places := [][2]string{{"青岛", "上海"}, {"哈尔滨西", "昆明南"}, {"VAB", "AOH"}, {"SNH", "LAJ"}, {"VNP", "AOH"}, {"QDK", "IOQ"}}
	for range 10 {
		stations := n.Timetable.Stations
		order := all.random.Perm(len(stations))
		places = append(places, [2]string{stations[order[0]].ID, stations[order[1]].ID})
	}
	for _, pair := range places {
		journeys, _ := all.offers(t, url.Values{"from": {pair[0]}, "to": {pair[1]}, "date": {"2031-03-04"}})
		all.random.Shuffle(len(journeys), func(i, j int) { journeys[i], journeys[j] = journeys[j], journeys[i] })
		for _, journey := range journeys[:min(len(journeys), 2)] {
			all.travel(t, journey)
		}
	}
	// The second half of a ride on K1151 lasts longer than the grid keeps the ticket for the first.
	for _, soldOut := range [][2]string{{"G9", "business"}, {"K1151", "soft_sleeper"}} {
		ride, class := n.whole(t, soldOut[0], 1), soldOut[1]
		all.sellOut(ride, class)
		all.travelOtherwise(t, ride, class)
	}
	through := n.whole(t, "G11", 1)
	for _, stops := range [][2]rail.Stop{{1, 3}, {2, 4}, {through.To - 1, through.To}} {
		all.travelOtherwise(t, n.part(t, through, stops[0], stops[1]), "business")
	}
	for _, kind := range []string{"direct", "one change", "two changes", "within a station", "across a city", "seat_change", "longer_ticket"} {
		assert.Positive(t, all.kinds[kind], kind)
	}

	c := n.client(t, 0)
	slices.SortStableFunc(all.visits, func(a, b gateVisit) int { return a.at.Compare(b.at) })
	for _, visit := range all.visits {
		n.SetNow(visit.at)
		verdict, err := c.CheckGate(t.Context(), visit.GateCheck)
		require.NoError(t, err)
		assert.Equal(t, visit.reason, verdict.Reason, "%s: %s at %s", visit.what, visit.Direction, visit.Station)
	}
	exited := 0
	for _, source := range n.Store.Sources {
		var count int
		row := source.Pool.QueryRow(t.Context(), `SELECT count(*) FROM seatgrid.tickets WHERE id = ANY ($1) AND status = 'exited'`, all.ridden)
		require.NoError(t, row.Scan(&count))
		exited += count
	}
	assert.Equal(t, len(all.ridden), exited, "every ticket that was ridden is used up")
}

func (all *travellers) offers(t *testing.T, query url.Values) (journeys, alternatives []offer) {
	query.Set("consistent", "true")
	found := testcluster.Decode[struct{ Journeys, Alternatives []offer }](t, all.send(t, "/v1/journeys?"+query.Encode(), ""), http.StatusOK)
	return found.Journeys, found.Alternatives
}

// sellOut leaves a class with no seat for a whole ride, but with seats for its two parts.
func (all *travellers) sellOut(ride timetable.Ride, className string) {
	const meeting, spare = 3, 4
	consist := all.Timetable.Trips[ride.Trip].Consist
	class, _ := consist.Class(className)
	for i := range consist.Classes[class].Seats {
		sale := testcluster.Sale{Run: ride.Run, Seat: consist.Classes[class].First + rail.Seat(i), From: ride.From, To: ride.To}
		if i < spare {
			sale.To = meeting
		} else if i < 2*spare {
			sale.From = meeting
		}
		all.Sell(sale)
	}
}

// travelOtherwise takes the alternatives to a ride whose class is sold out.
func (all *travellers) travelOtherwise(t *testing.T, ride timetable.Ride, className string) {
	q := all.query(ride)
	_, alternatives := all.offers(t, url.Values{"from": {q.From}, "to": {q.To}, "date": {q.Date}, "class": {className}})
	require.NotEmpty(t, alternatives)
	for _, alternative := range alternatives {
		all.travel(t, alternative)
	}
}

// buy pays for an offer's legs, posted as they are, for a new passenger.
func (all *travellers) buy(t *testing.T, o offer) (client.Document, []client.OrderTicket) {
	all.count++
	document := documentOf(7000 + all.count)
	body := fmt.Sprintf(`{"legs":%s,"passengers":[{"id_type":%q,"id_number":%q,"name":"Kim Example"}]}`, o.Legs, document.Type, document.Number)
	order := testcluster.Decode[client.Order](t, all.send(t, "/v1/orders?wait=30s", body), http.StatusOK)
	order, err := all.client(t, 0).Pay(t.Context(), order.ID)
	require.NoError(t, err)
	return document, order.Tickets
}

// travel sends passengers along an offer: one who passes as few gates as possible, one who passes the
// gates at every change, and one who gets off a stop early.
func (all *travellers) travel(t *testing.T, o offer) {
	for _, manner := range []string{"stays inside", "passes every gate", "gets off early"} {
		document, tickets := all.buy(t, o)
		kind := cmp.Or(o.Kind, []string{"direct", "one change", "two changes"}[len(tickets)-1])
		all.kinds[kind]++
		visit := func(direction client.Direction, station string, at time.Time) {
			check := client.GateCheck{Document: document, Station: station, Direction: direction}
			what := fmt.Sprintf("%s on %s, %s", kind, tickets[0].Train, manner)
			all.visits = append(all.visits, gateVisit{at, what, check, "ok"}, gateVisit{at, what + " (again)", check, "already_used"})
		}
		first, last := tickets[0].Ride, tickets[len(tickets)-1].Ride
		if o.Kind == "longer_ticket" {
			first, last = *o.Ride, *o.Ride
		}
		visit(client.Entry, first.From, first.Departs.Add(-time.Minute))
		for i := 1; i < len(tickets); i++ {
			before, after := tickets[i-1], tickets[i]
			change := "across a city"
			if before.To == after.From {
				change = "within a station"
			}
			all.kinds[change]++
			if change == "across a city" || manner == "passes every gate" {
				visit(client.Exit, before.To, before.Arrives)
				visit(client.Entry, after.From, after.Departs)
			}
		}
		if manner == "gets off early" && last.ToStop-last.FromStop > 1 {
			run, err := all.client(t, 0).Run(t.Context(), last.TripID, last.ServiceDate, client.Freshness{})
			require.NoError(t, err)
			stop := run.Stops[last.ToStop-2]
			last.To, last.Arrives = stop.Station, stop.Arrives
		}
		visit(client.Exit, last.To, last.Arrives)
		for _, ticket := range tickets {
			all.ridden = append(all.ridden, ticket.ID)
		}
	}
}

// part returns a ride between two stops of another's run.
func (n network) part(t *testing.T, ride timetable.Ride, from, to rail.Stop) timetable.Ride {
	part, err := n.Timetable.Ride(ride.Run, from, to)
	require.NoError(t, err)
	return part
}

func TestConnectingTicketsOpenNoOtherGate(t *testing.T) {
	t.Parallel()
	n := startNetwork(t, testcluster.Options{Sources: 2, Days: 2})
	c, whole := n.client(t, 0), n.whole(t, "G9", 0)
	first, second := n.part(t, whole, 1, 3), n.part(t, whole, 3, whole.To)
	const racer, leaver, refunded, returner, stranger, late = 1, 2, 3, 4, 5, 6
	onward := map[int]client.TicketID{}
	for _, passenger := range []int{racer, leaver, refunded} {
		n.sell(first, passenger, rail.Entered)
		onward[passenger] = n.sell(second, passenger, rail.Paid)
	}
	outward := n.sell(whole, returner, rail.Entered)
	homeward := n.sell(n.whole(t, "G10", 1), returner, rail.Paid)
	n.sell(first, stranger, rail.Entered)
	elsewhere := n.whole(t, "G301", 0)
	unconnected := n.sell(elsewhere, stranger, rail.Paid)
	long := n.sell(whole, late, rail.Paid)
	n.settle(t)

	n.boardingTime(whole)
	turningBack := n.gate(whole, returner, client.Entry)
	turningBack.Direction = client.Exit
	requireVerdict(t, c, turningBack, "not_entered", homeward)
	nearTheEnd := n.part(t, whole, whole.To-1, whole.To)
	requireVerdict(t, c, n.gate(nearTheEnd, late, client.Entry), "too_early", long)

	n.SetNow(whole.Arrives.Time())
	requireVerdict(t, c, n.gate(nearTheEnd, late, client.Entry), "train_left", long)
	requireVerdict(t, c, n.gate(whole, returner, client.Exit), "ok", outward)
	requireVerdict(t, c, n.gate(elsewhere, stranger, client.Exit), "not_entered", unconnected)

	verdict, err := c.CheckGate(t.Context(), n.gate(first, leaver, client.Exit))
	require.NoError(t, err)
	require.True(t, verdict.Admit)
	requireVerdict(t, n.client(t, 0), n.gate(second, leaver, client.Exit), "not_entered", onward[leaver])

	n.Exec(second.Source, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, onward[refunded])
	verdict, err = c.CheckGate(t.Context(), n.gate(second, refunded, client.Exit))
	require.NoError(t, err)
	assert.Equal(t, "wrong_station", verdict.Reason)

	reasons := make([]string, 16)
	var gates sync.WaitGroup
	for i := range reasons {
		gates.Go(func() {
			verdict, err := c.CheckGate(t.Context(), n.gate(second, racer, client.Exit))
			assert.NoError(t, err)
			reasons[i] = verdict.Reason
		})
	}
	gates.Wait()
	assert.ElementsMatch(t, append(slices.Repeat([]string{"already_used"}, 15), "ok"), reasons)
}
