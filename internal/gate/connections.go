package gate

import (
	"context"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// A passenger who changes seats or trains without passing a gate enters on one ticket and exits on another:
//
//  1. The entry gate notes, for each ticket that they can reach, which tickets lead to it.
//  2. The exit gate finds a route from an entered ticket to one that it serves. Tickets that the grid has
//     dropped since the entry are read from their sources, by that note.
//  3. It makes each transfer of the route as gates would have: the next ticket enters, then the one before exits.
//     One ticket is entered at every moment, so a check that fails half way can simply be made again.
//  4. The last ticket exits like any other, which happens once.

// noteTimeout bounds how long an entry waits for another source, which may be down, to take a note.
const noteTimeout = time.Second

// noteConnections is step 1. The passenger is already admitted, so a failure is only logged.
func (c *check) noteConnections(ctx context.Context, entered int) {
	routes := c.rules.routesFrom(c.tickets, entered)
	if len(routes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, noteTimeout)
	defer cancel()
	for _, route := range routes {
		var earlier []rail.TicketID
		for _, i := range route[:len(route)-1] {
			earlier = append(earlier, c.tickets[i].ID)
		}
		last := &c.tickets[route.last()]
		if err := c.service.storeOf(last).setEarlierTickets(ctx, last.ID, earlier); err != nil {
			c.service.log.Warn("could not note a connecting ticket", "ticket", last.ID, "error", err)
		}
	}
}

// recallEarlierTickets is step 2: it adds the tickets that lead to last, if the grid no longer has them.
func (c *check) recallEarlierTickets(ctx context.Context, last *index.Ticket) error {
	ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	earlier, err := c.service.storeOf(last).earlierTickets(ctx, last.ID)
	if err != nil {
		return err
	}
	for _, id := range earlier {
		if slices.ContainsFunc(c.tickets, func(t index.Ticket) bool { return t.ID == id }) {
			continue
		}
		row, err := c.service.readFromAnySource(ctx, id)
		if err != nil {
			return err
		}
		if t, live := row.liveTicket(&c.request); live {
			c.tickets = append(c.tickets, t)
		}
	}
	return nil
}

// readFromAnySource reads a ticket of which only the id is known. A source that fails is an error
// only if no other has the ticket.
func (s *Service) readFromAnySource(ctx context.Context, id rail.TicketID) (ticketRow, error) {
	var failure error
	for source := range id.SourcesToSearch(len(s.stores)) {
		row, err := s.stores[source].read(ctx, id)
		if err != nil {
			failure = err
		} else if row.found {
			return row, nil
		}
	}
	return ticketRow{}, failure
}

// transfer is step 3, for one pair of tickets. If a source shows that the grid was behind, it only
// corrects c.tickets.
func (c *check) transfer(ctx context.Context, from, to int) error {
	readCtx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	row, err := c.read(readCtx, &c.tickets[from])
	if err != nil {
		return err
	}
	kept := c.correctTicket(from, row)
	if !kept || c.tickets[from].Status != rail.Entered {
		return nil
	}
	entered, err := c.tryStep(ctx, stepEnter, to, "")
	if err != nil || !entered {
		return err
	}
	_, err = c.tryStep(ctx, stepExit, from, "")
	return err
}
