package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Gate is where a passenger stands, and which way they are going.
type Gate struct {
	// Stations is one station, with its platforms if it has any.
	Stations []timetable.StationIndex
	Exit     bool
	// EntryWindow is how long before departure one may enter.
	EntryWindow time.Duration
}

// Decision is the outcome of a check.
type Decision struct {
	// Reason is Admitted if the gate opens.
	Reason Reason
	// Ticket opened the gate, or else best explains the refusal. It is nil if the passenger has none.
	Ticket *index.Ticket
	// Refunded is a refunded ticket that explains the refusal better. Only [Service.ExplainByRefund] sets it.
	Refunded *index.Ticket
	// Written lists the sources whose tickets record an admission, perhaps with repeats. It is empty
	// after a refusal.
	Written []rail.Source
	// Provisional says that the decision was made from memory, in which every commit before AsOf had arrived.
	Provisional bool
	AsOf        clock.Instant
}

// Check decides whether a gate opens for a passenger and, if so, records it on the ticket.
func (s *Service) Check(ctx context.Context, request Request, gate Gate) (Decision, error) {
	return s.check(ctx, check{request: request, stepID: request.stepID()}, gate)
}

// check runs a check that has its request and step ID, and its memory if it is provisional.
func (s *Service) check(ctx context.Context, c check, gate Gate) (Decision, error) {
	request := &c.request
	buf := bufferPool.Get().(*buffers)
	defer bufferPool.Put(buf)

	// A source that is down does not stop a ticket in another, but a refusal needs them all.
	tickets, lookupErr := s.findTickets(ctx, request, buf)
	_, partial := errors.AsType[*grid.UnavailableError](lookupErr)
	if lookupErr != nil && !partial {
		return Decision{}, lookupErr
	}

	c.service = s
	c.rules = rules{Gate: gate, timetable: request.Railway.Timetable, now: request.Now, cancelled: map[rail.RunID]bool{}}
	c.tickets = tickets
	if c.memory != nil {
		c.recallPassages(ctx)
	}
	if err := c.findCancelledRuns(ctx, buf); err != nil {
		return Decision{}, err
	}
	chosen, reason, err := c.decide(ctx)
	if err != nil {
		return Decision{}, err
	}
	if reason != Admitted && partial {
		return Decision{}, lookupErr
	}

	decision := Decision{Reason: reason}
	if chosen != noneChosen {
		ticket := c.tickets[chosen] // a copy, because buf goes back to the pool
		decision.Ticket = &ticket
	}
	if c.usedMemory() || c.memory != nil && reason != Admitted {
		decision.Provisional, decision.AsOf = true, buf.lookup.AsOf
	} else if reason == Admitted {
		decision.Written = append(c.written, decision.Ticket.Ride.Source)
		if !gate.Exit {
			c.noteConnections(ctx, chosen)
		}
	}
	return decision, nil
}

// check is the state of one call of Service.Check.
type check struct {
	service *Service
	request Request
	rules   rules
	// stepID is what a ticket will remember of this check.
	stepID string
	// memory is nil unless the check is provisional.
	memory *memory
	// tickets starts as the index has them. Each is corrected or removed when its source is heard from.
	tickets []index.Ticket
	// written lists the sources in which this check has changed a ticket.
	written []rail.Source
}

// step returns what an admission at this gate does to a ticket.
func (c *check) step() step {
	if c.rules.Exit {
		return stepExit
	}
	return stepEnter
}

// findCancelledRuns asks the grid about the runs of the tickets that could open this gate.
func (c *check) findCancelledRuns(ctx context.Context, buf *buffers) error {
	var rides []timetable.Ride
	for i := range c.tickets {
		t := &c.tickets[i]
		if c.rules.serves(t) && !c.rules.used(t) {
			rides = append(rides, t.Ride)
		}
	}
	if len(rides) == 0 {
		return nil
	}
	buf.count.Start(c.request.Railway, c.request.Now, c.request.Fresh)
	buf.count.AddRides(rides)
	if err := buf.count.Ask(ctx, c.service.grid); err != nil {
		return err
	}
	for i, ride := range rides {
		c.rules.cancelled[ride.Run] = buf.count.Remaining(i).Cancelled()
	}
	return nil
}

// decide returns the chosen ticket's index and the reason. It admits only by a write to the ticket's
// source. Where a source knows better than the grid, it judges again with what the source said. It
// refuses from memory, unless the refusal is NotEntered.
func (c *check) decide(ctx context.Context) (chosen int, reason Reason, err error) {
	chosen, err = c.findEarlierAdmission(ctx)
	if err != nil || chosen != noneChosen {
		return chosen, Admitted, err
	}
	recalled := false
	// Each round takes a ticket a step further, corrects it or removes it. The bound grows when tickets
	// are recalled, but must not shrink when one is removed: the rest have yet to be judged.
	mostTickets := len(c.tickets)
	for round := 0; round <= 3*mostTickets; round++ {
		chosen, reason = c.rules.choose(c.tickets)
		if reason == Admitted {
			if reread, err := c.findRereadTicket(ctx); err != nil || reread != noneChosen {
				return reread, AlreadyUsed, err
			}
		}
		var connection route
		if reason == Admitted && c.rules.Exit {
			connection = c.rules.routeTo(c.tickets, chosen)
		}
		admitted := false
		switch {
		case connection != nil:
			err = c.transfer(ctx, connection[0], connection[1])
		case reason == Admitted:
			admitted, err = c.tryStep(ctx, c.step(), chosen, c.stepID)
		case reason == NotEntered && !recalled:
			// The source may know of an entry that the grid does not: on this ticket, or on an earlier one.
			recalled = true
			last := c.tickets[chosen]
			admitted, err = c.tryStep(ctx, c.step(), chosen, c.stepID)
			if err == nil && !admitted && !c.usedMemory() {
				known := len(c.tickets)
				err = c.recallEarlierTickets(ctx, &last)
				mostTickets += len(c.tickets) - known
			}
		default:
			return chosen, reason, nil
		}
		if err != nil || admitted {
			return chosen, Admitted, err
		}
	}
	return noneChosen, "", ErrTicketChanging
}

// findEarlierAdmission returns the ticket on which this same request was admitted before, or
// noneChosen. Without it a retry would spend the passenger's next ticket.
func (c *check) findEarlierAdmission(ctx context.Context) (int, error) {
	if c.request.ID == "" && c.memory == nil { // a provisional check may follow an attempt of its own
		return noneChosen, nil
	}
	for i := range c.tickets {
		t := &c.tickets[i]
		if !c.rules.serves(t) || !c.rules.used(t) {
			continue
		}
		row, err := c.advance(ctx, c.step(), t, c.stepID)
		if err != nil {
			return noneChosen, err
		}
		if row.advanced {
			return i, nil
		}
	}
	return noneChosen, nil
}

// tryStep tries a step on ticket i, and reports whether it was taken. If not, the ticket may have
// been removed, which shifts the indexes of those after it.
func (c *check) tryStep(ctx context.Context, step step, i int, requestID string) (bool, error) {
	row, err := c.advance(ctx, step, &c.tickets[i], requestID)
	if err != nil {
		return false, err
	}
	if row.advanced {
		c.written = append(c.written, c.tickets[i].Ride.Source)
	}
	kept := c.correctTicket(i, row)
	return kept && row.advanced, nil
}

// correctTicket replaces ticket i by what its source says. It reports false if that has removed the ticket.
func (c *check) correctTicket(i int, row ticketRow) (kept bool) {
	t, live := row.liveTicket(&c.request)
	if !live {
		c.tickets = slices.Delete(c.tickets, i, i+1)
		return false
	}
	c.tickets[i] = t
	c.rules.cancelled[t.Run] = row.runCancelled
	return true
}
