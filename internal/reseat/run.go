package reseat

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Run reseats a run's tickets within tx. The consist must be the one that the run's row names. The steps are:
//
//  1. Lock the run. A sale locks it too, so each has either committed or will see the new seats.
//  2. Lock its held orders and then its tickets, in the order in which a payment locks them.
//  3. Choose the seats.
//  4. Write the tickets that change, in one statement, because the rule against overlaps is checked at its end.
//  5. Cancel the held orders that have lost a seat.
func Run(ctx context.Context, tx pgx.Tx, run rail.RunID, consist *timetable.Consist) (rail.Reseating, error) {
	tr, err := lockRun(ctx, tx, run, consist)
	if err != nil {
		return rail.Reseating{}, err
	}
	rows, err := lockTickets(ctx, tx, run, tr.stops)
	if err != nil {
		return rail.Reseating{}, err
	}
	changes, result := tr.decide(rows)
	if len(changes) == 0 {
		return result, nil
	}
	if err := writeChanges(ctx, tx, run, changes); err != nil {
		return rail.Reseating{}, err
	}
	return result, cancelOrders(ctx, tx, run, result.Released)
}

// change is what a ticket's row becomes.
type change struct {
	ID     rail.TicketID `json:"id"`
	Class  string        `json:"class"`
	Coach  int           `json:"coach"`
	Number int           `json:"seat"`
	Index  rail.Seat     `json:"seat_index"`
	Status string        `json:"status"`
	// Resumes is the status that a ticket without a seat takes when it gets one. It is empty for the others.
	Resumes string `json:"resumes"`
}

// decide turns a plan into the rows that must be written.
func (tr train) decide(rows []ticketRow) (changes []change, result rail.Reseating) {
	tickets := make([]ticket, len(rows))
	for i := range rows {
		tickets[i] = rows[i].ticket
	}
	seats := tr.plan(tickets)

	// An order is paid for as a whole, so a hold that has lost one seat gives up all.
	brokenHolds := map[rail.TicketID]bool{}
	for _, t := range tickets {
		if _, seated := seats[t.ID]; !seated && t.Status == rail.Held {
			brokenHolds[t.Party] = true
		}
	}

	for _, row := range rows {
		seat, seated := seats[row.ID]
		switch {
		case row.Status == rail.Held && brokenHolds[row.Party]:
			changes = append(changes, tr.unseat(row, rail.Cancelled, rail.Paid))
			result.Released = append(result.Released, row.ID)
		case !seated && row.Status != rail.Displaced:
			changes = append(changes, tr.unseat(row, rail.Displaced, row.Status))
			result.Displaced = append(result.Displaced, row.ID)
		case !seated:
			if still := tr.unseat(row, rail.Displaced, row.resumes); still.Index != row.index {
				changes = append(changes, still)
			}
		default:
			next := tr.seat(row, seat)
			moved := row.Status == rail.Displaced || next.Coach != row.Coach || next.Number != row.Number
			if moved {
				result.Reseated = append(result.Reseated, row.ID)
			}
			if moved || next.Index != row.index || next.Class != row.Class {
				changes = append(changes, next)
			}
		}
	}
	return changes, result
}

func (tr train) seat(row ticketRow, seat rail.Seat) change {
	status := row.Status
	if status == rail.Displaced {
		status = row.resumes
	}
	place := tr.consist.Locate(seat)
	return change{
		ID: row.ID, Class: tr.consist.Classes[place.Class].Name, Coach: place.Coach, Number: place.Number,
		Index: seat, Status: status.String(),
	}
}

// unseat leaves the former seat in the row. The index is only there to tell the grid the ticket's class.
func (tr train) unseat(row ticketRow, status, resumes rail.Status) change {
	index := rail.NoSeat
	if class, ok := tr.consist.Class(row.Class); ok {
		index = tr.consist.Classes[class].First
	}
	return change{
		ID: row.ID, Class: row.Class, Coach: row.Coach, Number: row.Number,
		Index: index, Status: status.String(), Resumes: resumes.String(),
	}
}
