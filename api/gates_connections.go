package api

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/gate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// A passenger who changes seats or trains without passing a gate enters on one ticket and exits on another:
//
//  1. The entry gate notes, for each ticket that they can reach, which tickets lead to it.
//  2. The exit gate finds a route from an entered ticket to one that it serves. Tickets that the grid has
//     dropped since the entry are read from their sources, by that note.
//  3. It makes each change of the route as gates would have: the next ticket enters, then the one before exits.
//     One ticket is entered at every moment, so a check that fails half way can simply be made again.
//  4. The last ticket exits like any other, which happens once.

// notePatience is what another source that is down may add to an entry.
const notePatience = time.Second

// noteConnections is step 1. The passenger is already admitted, so a failure is only logged.
func (p *passage) noteConnections(ctx context.Context, entered int) {
	routes := p.Onward(p.tickets, entered, p.isCancelled)
	if len(routes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, notePatience)
	defer cancel()
	for _, route := range routes {
		var earlier []rail.TicketID
		for _, i := range route[:len(route)-1] {
			earlier = append(earlier, p.tickets[i].ID)
		}
		last := &p.tickets[route.Last()]
		if err := gate.TicketsIn(p.sourceOf(last)).SetEarlierTickets(ctx, last.ID, earlier); err != nil {
			p.server.config.Log.Warn("could not note a connecting ticket", "ticket", last.ID, "error", err)
		}
	}
}

// recallEarlier is step 2: it adds the tickets that lead to one, if the grid no longer has them.
func (p *passage) recallEarlier(ctx context.Context, last index.Ticket) error {
	ctx, cancel := context.WithTimeout(ctx, ticketTimeout)
	defer cancel()
	earlier, err := gate.TicketsIn(p.sourceOf(&last)).EarlierTickets(ctx, last.ID)
	if err != nil {
		return err
	}
	for _, id := range earlier {
		if slices.ContainsFunc(p.tickets, func(t index.Ticket) bool { return t.ID == id }) {
			continue
		}
		row, err := p.server.config.Booking.Ticket(ctx, id)
		if errors.Is(err, booking.ErrNoTicket) {
			continue
		} else if err != nil {
			return err
		}
		if t, live := p.reading.current(&last, p.stateOf(row)); live {
			p.tickets = append(p.tickets, t)
		}
	}
	return nil
}

// change is step 3, for one change. If a source shows that the grid was behind, it only corrects p.tickets.
func (p *passage) change(ctx context.Context, from, to int) error {
	reading, cancel := context.WithTimeout(ctx, ticketTimeout)
	defer cancel()
	row, err := orderdb.In(p.sourceOf(&p.tickets[from])).OwnedTicket(reading, p.tickets[from].ID)
	if err != nil {
		return err
	}
	if !p.update(from, p.stateOf(row)) || p.tickets[from].Status != rail.Entered {
		return nil
	}
	if entered, err := p.take(ctx, gate.Enter, to, ""); err != nil || !entered {
		return err
	}
	_, err = p.take(ctx, gate.Exit, from, "")
	return err
}

// stateOf puts a row that was only read in the form of one that a step returned. The row may be nil.
func (p *passage) stateOf(row *orderdb.OwnedTicket) gate.Advanced {
	if row == nil {
		return gate.Advanced{}
	}
	state := gate.Advanced{Found: true, RunCancelled: row.RunCancelled, Ticket: row.Ticket()}
	state.Ticket.Document = p.server.documentKey.Hash(row.Document)
	return state
}

func (p *passage) sourceOf(t *index.Ticket) *source.DB {
	return p.server.config.Cluster.Sources[t.Ride.Source]
}
