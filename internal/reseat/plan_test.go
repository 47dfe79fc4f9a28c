package reseat

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// trainOf returns a train of four stops with the given entries of a consist. Each of closed is "coach" or "coach/seat".
func trainOf(t testing.TB, entries string, closed ...string) train {
	t.Helper()
	salesPlan, err := plan.Parse("plan.yaml", []byte("consists: {set: ["+entries+"]}\ntrains: [{match: '*', consist: set}]"))
	require.NoError(t, err)
	tr := train{consist: salesPlan.Trains[0].Consist, stops: 4, closed: map[rail.Seat]bool{}}
	for _, coach := range tr.consist.Coaches {
		for n := range coach.Seats {
			for _, name := range closed {
				if name == fmt.Sprint(coach.Number) || name == fmt.Sprintf("%d/%d", coach.Number, n+1) {
					tr.closed[coach.First+rail.Seat(n)] = true
				}
			}
		}
	}
	return tr
}

// ticketsOf reads tickets written as "party status coach/seat from-to". Their ids count from 1.
func ticketsOf(t *testing.T, lines []string) (rows []ticketRow) {
	t.Helper()
	for i, line := range lines {
		row := ticketRow{ticket: ticket{ID: rail.TicketID(i + 1), Class: "second"}, resumes: rail.Collected}
		var status string
		_, err := fmt.Sscanf(line, "%d %s %d/%d %d-%d", &row.Party, &status, &row.Coach, &row.Number, &row.From, &row.To)
		require.NoError(t, err)
		row.Status, _ = rail.ParseStatus(status)
		rows = append(rows, row)
	}
	return rows
}

func TestReseating(t *testing.T) {
	const twoCoaches = "{coaches: [1-2], class: second, seats: 2}"
	for _, c := range []struct {
		name    string
		train   train
		tickets []string
		// want has "status coach/seat" for each ticket afterwards.
		want                          []string
		reseated, displaced, released []rail.TicketID
	}{
		{
			name: "only a ticket whose seat is closed moves", train: trainOf(t, twoCoaches, "2/1"),
			tickets: []string{"1 paid 1/1 1-4", "2 entered 2/1 1-4", "3 paid 2/2 1-4"},
			want:    []string{"paid 1/1", "entered 1/2", "paid 2/2"}, reseated: []rail.TicketID{2},
		},
		{
			name: "a party goes to one coach", train: trainOf(t, "{coaches: [1-3], class: second, seats: 2}", "3"),
			tickets: []string{"1 paid 1/1 1-4", "2 paid 3/1 1-4", "2 paid 3/2 1-4"},
			want:    []string{"paid 1/1", "paid 2/1", "paid 2/2"}, reseated: []rail.TicketID{2, 3},
		},
		{
			name: "one of a party stays near the others", train: trainOf(t, "{coaches: [1-2], class: second, seats: 3}", "2/3"),
			tickets: []string{"1 paid 2/2 1-4", "1 paid 2/3 1-4"},
			want:    []string{"paid 2/2", "paid 2/1"}, reseated: []rail.TicketID{2},
		},
		{
			name: "two short rides go before one long one", train: trainOf(t, "{coaches: [1], class: second, seats: 1}"),
			tickets: []string{"1 paid 5/1 1-4", "2 paid 5/2 1-2", "3 paid 5/2 2-4"},
			want:    []string{"displaced 5/1", "paid 1/1", "paid 1/1"}, reseated: []rail.TicketID{2, 3}, displaced: []rail.TicketID{1},
		},
		{
			name: "a whole party goes before a part of one", train: trainOf(t, twoCoaches, "2"),
			tickets:  []string{"1 paid 7/1 1-4", "1 paid 7/2 1-4", "1 paid 7/3 1-4", "4 paid 2/1 1-4", "4 paid 2/2 1-4"},
			want:     []string{"displaced 7/1", "displaced 7/2", "displaced 7/3", "paid 1/1", "paid 1/2"},
			reseated: []rail.TicketID{4, 5}, displaced: []rail.TicketID{1, 2, 3},
		},
		{
			name: "a hold gives way to a paid ticket, and is released whole", train: trainOf(t, twoCoaches, "2"),
			tickets: []string{"1 held 1/1 1-2", "1 held 2/1 1-2", "3 paid 2/2 1-4"},
			want:    []string{"cancelled 1/1", "cancelled 2/1", "paid 1/2"}, reseated: []rail.TicketID{3}, released: []rail.TicketID{1, 2},
		},
		{
			name: "no ticket moves to another class", train: trainOf(t, "{coaches: [1], class: first, seats: 2}"),
			tickets: []string{"1 paid 1/1 1-4"},
			want:    []string{"displaced 1/1"}, displaced: []rail.TicketID{1},
		},
		{
			name: "a displaced ticket gets its seat and status back", train: trainOf(t, twoCoaches),
			tickets: []string{"1 displaced 2/2 1-4"},
			want:    []string{"collected 2/2"}, reseated: []rail.TicketID{1},
		},
		{
			name: "a passenger who has left is not moved", train: trainOf(t, twoCoaches, "2"),
			tickets: []string{"1 exited 2/1 1-2"},
			want:    []string{"exited 2/1"},
		},
		{
			name: "an unnumbered class keeps what its fullest leg takes", train: trainOf(t, "{class: second, seats: 1, numbered: false}"),
			tickets: []string{"1 paid -1/0 1-4", "2 paid -1/0 1-2", "3 paid -1/0 2-3"},
			want:    []string{"displaced -1/0", "paid -1/0", "paid -1/0"}, displaced: []rail.TicketID{1},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows := ticketsOf(t, c.tickets)
			changes, result := c.train.decide(rows)
			var got []string
			for _, row := range rows {
				got = append(got, fmt.Sprintf("%s %d/%d", row.Status, row.Coach, row.Number))
			}
			for _, change := range changes {
				got[change.ID-1] = fmt.Sprintf("%s %d/%d", change.Status, change.Coach, change.Number)
			}
			assert.Equal(t, c.want, got)
			assert.Equal(t, rail.Reseating{Reseated: c.reseated, Displaced: c.displaced, Released: c.released}, result)
		})
	}
}

func TestRandomReseatingsWasteNoSeatAndSellNoneTwice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		tr := trainOf(t, "{coaches: [1-3], class: second, seats: 4}", fmt.Sprint(1+random.IntN(3)), fmt.Sprintf("2/%d", 1+random.IntN(4)))
		var tickets []ticket
		for seat := range 16 { // the former consist had a fourth coach
			for from := rail.Stop(1); from < tr.stops; {
				to := from + 1 + rail.Stop(random.IntN(int(tr.stops-from)))
				if random.IntN(3) > 0 {
					tickets = append(tickets, ticket{
						ID: rail.TicketID(len(tickets) + 1), Party: rail.TicketID(random.IntN(8)), Class: "second",
						Coach: seat/4 + 1, Number: seat%4 + 1, From: from, To: to, Status: rail.Paid,
					})
				}
				from = to
			}
		}
		seats := tr.plan(tickets)

		taken := map[[2]int]bool{}
		isFree := func(seat rail.Seat, ticket ticket) bool {
			free := !tr.closed[seat]
			for leg := ticket.From; leg < ticket.To; leg++ {
				free = free && !taken[[2]int{int(seat), int(leg)}]
			}
			return free
		}
		for _, ticket := range tickets {
			seat, seated := seats[ticket.ID]
			if former, exists := tr.formerSeat(ticket); exists && !tr.closed[former] {
				require.True(t, seated && seat == former, "a ticket moved without need")
			}
			require.True(t, !seated || isFree(seat, ticket), "a seat is closed or given twice")
			for leg := ticket.From; seated && leg < ticket.To; leg++ {
				taken[[2]int{int(seat), int(leg)}] = true
			}
		}
		for _, ticket := range tickets {
			_, seated := seats[ticket.ID]
			for seat := range rail.Seat(12) {
				require.True(t, seated || !isFree(seat, ticket), "a ticket is displaced beside a free seat")
			}
		}
	}
}
