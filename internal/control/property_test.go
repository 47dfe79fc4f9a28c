package control_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/control"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const stations = "ABCD"

// TestChangesMixedWithSales makes seeded changes of every kind while tickets are sold by SQL and by order.
// After each round, every node must agree with a model of the changes and with the tickets in Postgres.
func TestChangesMixedWithSales(t *testing.T) {
	t.Parallel()
	const seed, rounds = 1, 24
	r := startRailway(t, 3, 2, "G1 ABCD 0", "G2 ABCD 1")
	models := []*runModel{{trip: "G1"}, {trip: "G2"}}
	random := rand.New(rand.NewPCG(seed, 0))
	displaced, reseated := 0, 0
	for round := range rounds {
		model := models[random.IntN(len(models))]
		patch := model.drawPatch(random)
		sqlRandom, orderRandom := rand.New(rand.NewPCG(seed, random.Uint64())), rand.New(rand.NewPCG(seed, random.Uint64()))
		var sellers sync.WaitGroup
		var bySQL, byOrder []wire.TicketID
		sellers.Go(func() { bySQL = r.sellBySQL(sqlRandom, model.trip) })
		sellers.Go(func() { byOrder = railway{r.Cluster, t, new(round)}.sellByOrder(orderRandom, model.trip, 100+2*round) })
		text, err := json.Marshal(patch)
		require.NoError(t, err)
		reply := r.tryPatch(model.trip, "", string(text))
		sellers.Wait()
		result := testcluster.Decode[wire.RunPatchResult](t, reply, http.StatusOK)
		displaced += len(result.Displaced)
		reseated += len(result.Reseated)
		model.paid = append(append(model.paid, bySQL...), byOrder...)
		if round%6 == 5 {
			refunds := r.call(state.RoleControl, http.MethodPost, "/v1/refunds/"+model.trip+"/"+firstDay, `{}`)
			require.Equal(t, http.StatusOK, refunds.Status, "%s", refunds.Body)
		}
		model.check(r, fmt.Sprintf("round %d, after %s", round, text))
	}
	assert.Positive(t, displaced)
	assert.Positive(t, reseated)
	r.RequireVerified(t)
}

func drawRide(random *rand.Rand) (from, to int) {
	from = 1 + random.IntN(len(stations)-1)
	return from, from + 1 + random.IntN(len(stations)-from)
}

// sellBySQL tries random seats, and returns the tickets that Postgres accepts.
func (r railway) sellBySQL(random *rand.Rand, trip string) (sold []wire.TicketID) {
	_, found := r.run(trip)
	for range 6 {
		from, to := drawRide(random)
		var id wire.TicketID
		err := r.Store.Sources[found.Source].Pool.QueryRow(r.t.Context(), testcluster.InsertTicket,
			trip, firstDay, "second", 2+random.IntN(2), 1+random.IntN(5), from, to, "paid", "passport", "", "").Scan(&id)
		if err == nil {
			sold = append(sold, id)
		}
	}
	return sold
}

// sellByOrder places orders, and returns the tickets that it could pay for.
func (r railway) sellByOrder(random *rand.Rand, trip string, firstPassenger int) (sold []wire.TicketID) {
	for passenger := firstPassenger; passenger < firstPassenger+2; passenger++ {
		from, to := drawRide(random)
		var order wire.Order
		if reply := r.order(trip, passenger, from, to); reply.Status != http.StatusOK || json.Unmarshal(reply.Body, &order) != nil || order.Status != "held" {
			continue
		}
		if r.call(state.RoleSales, http.MethodPost, "/v1/orders/"+string(order.ID)+"/pay", nil).Status == http.StatusOK {
			sold = append(sold, order.Tickets[0].ID)
		}
	}
	return sold
}

// runModel is what has been said of one run, kept without the product's code.
type runModel struct {
	trip             string
	cancelled, short bool
	// minutes is the delay from lateFrom on.
	lateFrom, minutes int
	// skipped, closedCoach and closedSeat are zero for none. The closed seat is in coach 2.
	skipped, closedCoach, closedSeat int
	paid                             []wire.TicketID
}

func (m *runModel) drawPatch(random *rand.Rand) (p control.Patch) {
	switch random.IntN(8) {
	case 0:
		m.cancelled = true
		p.Status = control.Cancelled
		return p
	case 1:
		m.lateFrom, m.minutes = 1+random.IntN(4), 1+random.IntN(200)
		p.Delays = &[]control.Delay{{Stop: m.lateFrom, Minutes: m.minutes}}
	case 2:
		p.SkippedStops = &[]int{}
		if m.skipped = random.IntN(5); m.skipped != 0 {
			p.SkippedStops = &[]int{m.skipped}
		}
	case 3, 4:
		m.short = !m.short
		p.Consist = new(map[bool]string{true: "short", false: "long"}[m.short])
	default:
		m.closedCoach, m.closedSeat = 0, 1+random.IntN(4)
		p.Closed = &[]control.Closure{{Coach: 2, Seat: new(m.closedSeat)}}
		if !m.short && random.IntN(2) == 0 {
			m.closedCoach = 3
			*p.Closed = append(*p.Closed, control.Closure{Coach: 3})
		}
	}
	m.cancelled = false
	p.Status = control.Open
	return p
}

type place struct{ coach, seat int }

// openSeats returns the second class seats that the run has and sells.
func (m *runModel) openSeats() (open []place) {
	seats := map[int]int{2: 4, 3: 4}
	if m.short {
		seats = map[int]int{2: 5}
	}
	for coach, count := range seats {
		for seat := 1; seat <= count; seat++ {
			if coach != m.closedCoach && (coach != 2 || seat != m.closedSeat) {
				open = append(open, place{coach, seat})
			}
		}
	}
	return open
}

type ticketRow struct {
	ID                    wire.TicketID
	Status                string
	Coach, Seat, From, To int
}

func (m *runModel) check(r railway, when string) {
	run, trip := r.run(m.trip)
	rows, _ := r.Store.Sources[trip.Source].Pool.Query(r.t.Context(),
		`SELECT id, status, coach, seat, from_stop, to_stop FROM seatgrid.tickets WHERE run_id = $1`, run)
	tickets, err := pgx.CollectRows(rows, pgx.RowToStructByPos[ticketRow])
	require.NoError(r.t, err)

	open := m.openSeats()
	statuses := map[wire.TicketID]string{}
	takenLegs := map[place]int{}
	for _, ticket := range tickets {
		statuses[ticket.ID] = ticket.Status
		if ticket.Status != "paid" && ticket.Status != "held" {
			continue
		}
		seat, legs := place{ticket.Coach, ticket.Seat}, 1<<ticket.To-1<<ticket.From
		require.Contains(r.t, open, seat, "a ticket is on a seat that is closed or gone, %s", when)
		require.Zero(r.t, takenLegs[seat]&legs, "a seat is held twice, %s", when)
		takenLegs[seat] |= legs
	}
	for _, id := range m.paid {
		require.Contains(r.t, []string{"paid", "displaced", "refunded"}, statuses[id], when)
	}

	for from := 1; from < len(stations); from++ {
		for to := from + 1; to <= len(stations); to++ {
			free := 0
			for _, seat := range open {
				if takenLegs[seat]&(1<<to-1<<from) == 0 {
					free++
				}
			}
			for range r.Nodes {
				m.checkRows(r.t, r.rows(m.trip, stations[from-1:from], stations[to-1:to]), from, to, free, when)
			}
		}
	}
}

func (m *runModel) checkRows(t *testing.T, rows []wire.Row, from, to, free int, when string) {
	if m.cancelled || m.skipped == from || m.skipped == to {
		require.Empty(t, rows, when)
		return
	}
	expected := func(stop int) (when time.Time) {
		if m.minutes > 0 && stop >= m.lateFrom {
			when = at(7+stop, m.minutes)
		}
		return when
	}
	require.Len(t, rows, 1, when)
	require.Equal(t, free, rows[0].Remaining["second"], when)
	require.Equal(t, expected(from), rows[0].ExpectedDeparts.UTC(), when)
	require.Equal(t, expected(to), rows[0].ExpectedArrives.UTC(), when)
}
