package decide_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testfeed"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// Every train has two seats. Q5 goes on sale at 08:00 the day before, and keeps its last seat for rides to
// its terminus until 12 hours before it leaves.
const salesPlan = `currency: CNY
consists:
  small:
    - {coaches: [1], class: second, seats: 2}
trains:
  - {match: "*", consist: small}
fares:
  - {match: "*", base: {second: 10}}
quotas:
  - {match: Q5, on_sale: {days_before: 1, at: "08:00"}, blocks: [{class: second, seats: 1, as_far_as: terminus, release_hours: 12}]}
`

// railway has trains that call at A, B and C an hour apart. G1, G2 and Q5 leave at 08:00, and G3 at 10:00.
type railway struct {
	*compute.Railway
	t   *testing.T
	day rail.Date
}

func newRailway(t *testing.T) railway {
	day, err := rail.ParseDate("2031-03-10")
	require.NoError(t, err)
	parsed, err := plan.Parse("plan.yaml", []byte(salesPlan))
	require.NoError(t, err)
	tt := testfeed.Timetable(t, day, parsed, 1, "G1 G1 ABC 08:00", "G2 G2 ABC 08:00", "G3 G3 ABC 10:00", "Q5 Q5 ABC 08:00")
	return railway{compute.NewRailway(tt, rail.Edition{Version: 1}), t, day}
}

// at returns an hour of the service day. It may be negative.
func (r railway) at(hour int) rail.Instant {
	return rail.InstantOf(r.day.UTC()).Add(time.Duration(hour) * time.Hour)
}

func (r railway) run(train string) rail.RunID {
	run, _, ok := r.FindRun(train, r.day)
	require.True(r.t, ok, train)
	return run
}

// ride takes its stations as two letters, such as "AC".
func (r railway) ride(train, stations string) *timetable.Ride {
	ride, err := r.Ride(r.run(train), rail.Stop(stations[0]-'A'+1), rail.Stop(stations[1]-'A'+1))
	require.NoError(r.t, err)
	return &ride
}

func passenger(name string) (hash rail.DocumentHash) {
	copy(hash[:], name)
	return hash
}

// orders reads lines such as "AC li,wu wait": the stations, the passengers, and whether they would wait.
func (r railway) orders(train string, status orderdb.Status, lines ...string) (orders []*orderdb.Pending) {
	for _, line := range lines {
		words := strings.Fields(line)
		order := &orderdb.Pending{Status: status}
		order.Legs = []orderdb.Leg{decide.NewLeg(r.Timetable, r.ride(train, words[0]), 0)}
		order.Waitlist = status == orderdb.Waitlisted || len(words) > 2
		for name := range strings.SplitSeq(words[1], ",") {
			hash := passenger(name)
			order.Documents = append(order.Documents, hash[:]...)
		}
		orders = append(orders, order)
	}
	return orders
}

// tickets returns a run whose first seats are sold, each for the stations given.
func (r railway) tickets(train string, sold ...string) *orderdb.RunTickets {
	tickets := &orderdb.RunTickets{Run: r.run(train), Exists: true}
	for seat, stations := range sold {
		ride := r.ride(train, stations)
		tickets.Taken = append(tickets.Taken, int32(seat)<<16|int32(ride.From)<<8|int32(ride.To))
	}
	return tickets
}

// batch is at midnight. Waitlists take two orders, and close two hours before departure.
func (r railway) batch(tickets *orderdb.RunTickets, queued []*orderdb.Pending) *decide.RunBatch {
	stock := new(decide.Stock)
	stock.Load(r.Railway, new(seating.Layouts), tickets)
	return &decide.RunBatch{
		Conditions: decide.Conditions{Railway: r.Railway, Now: r.at(0), WaitlistCutoff: 2 * time.Hour, WaitlistLimit: 2},
		Run:        tickets.Run,
		Stock:      stock,
		Queued:     queued,
	}
}

// queue returns a batch of new orders for an empty train.
func (r railway) queue(train string, lines ...string) *decide.RunBatch {
	return r.batch(r.tickets(train), r.orders(train, orderdb.Queued, lines...))
}

// decideAlone decides a batch whose passengers have no tickets and are in no other batch.
func decideAlone(batch *decide.RunBatch) []orderdb.Decision {
	claim := new(decide.Claims).Open()
	defer claim.Release()
	batch.Claim(claim)
	return batch.Decide(nil, claim)
}

// describe gives a line such as "li held [0]" or "wu rejected sold_out" for each decision.
func describe(decisions []orderdb.Decision) (lines []string) {
	for _, decision := range decisions {
		first := decision.Order.Documents.At(0)
		line := fmt.Sprintf("%s %s %s", strings.TrimRight(string(first[:]), "\x00"), decision.Status, decision.Reason)
		if len(decision.Seats) > 0 {
			line += fmt.Sprint(decision.Seats)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}
