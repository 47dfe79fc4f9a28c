package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/gate/marks"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// A provisional check follows the same rules as any other. Where a ticket's source does not answer, the
// grid's copy stands in for its row, and a claim in package marks stands in for the write.

const (
	// MaxProvisionalAge is the oldest that the data behind a provisional verdict can be.
	MaxProvisionalAge = time.Hour
	// provisionalPatience is how long a provisional check waits for a source that is not yet known to be down.
	provisionalPatience = time.Second
)

// CheckProvisionally is Check for a gate that would rather have a verdict from memory than none. That
// verdict rests on copies of at most maxAge, and is marked Provisional.
func (s *Service) CheckProvisionally(ctx context.Context, request Request, gate Gate, maxAge time.Duration) (Decision, error) {
	// The first attempt may write and then give up, so both attempts go by one ID.
	id := request.stepID()
	if !s.anySourceDown() {
		attempt, cancel := context.WithTimeout(ctx, provisionalPatience)
		decision, err := s.check(attempt, check{request: request, stepID: id}, gate)
		cancel()
		if !suggestsOutage(ctx, err) {
			return decision, err
		}
	}
	s.doubtSources()
	request.Fresh = grid.Freshness{Edition: request.Fresh.Edition, Oldest: clock.Now().Add(-maxAge)}
	return s.check(ctx, check{request: request, stepID: id, memory: &memory{}}, gate)
}

// suggestsOutage reports whether an error may come from a source that is down, or from its stale copies.
func suggestsOutage(ctx context.Context, err error) bool {
	otherCauses := []error{compute.ErrRevised, grid.ErrOutdated, index.ErrTooMany, ErrTicketChanging}
	return err != nil && ctx.Err() == nil && !slices.ContainsFunc(otherCauses, func(cause error) bool { return errors.Is(err, cause) })
}

// memory is what a provisional check knows in the place of the sources.
type memory struct {
	// holders has the requests that made the passages of the passenger's tickets, as far as the nodes remember.
	holders map[marks.Passage]string
	// silent has a bit for each source that this check has had to do without.
	silent uint16
}

func passageOf(t *index.Ticket, step step) marks.Passage {
	return marks.Passage{Source: t.Ride.Source, Ticket: t.ID, To: transitions[step].to}
}

// recallPassages brings the tickets up to date with the passages that the grid may not show.
func (c *check) recallPassages(ctx context.Context) {
	var passages []marks.Passage
	for i := range c.tickets {
		passages = append(passages, passageOf(&c.tickets[i], stepEnter), passageOf(&c.tickets[i], stepExit))
	}
	c.memory.holders = c.service.ledger.Recall(ctx, passages)
	for i := range c.tickets {
		t := &c.tickets[i]
		for _, step := range [...]step{stepEnter, stepExit} {
			if passage := passageOf(t, step); c.memory.holders[passage] != "" {
				t.Status = t.Status.Marked(passage.To)
			}
		}
	}
}

// askSource puts a question to a ticket's source. If that does not answer a provisional check, it
// reports that the check must go by memory.
func (c *check) askSource(ctx context.Context, t *index.Ticket, ask func(context.Context) error) (useMemory bool, err error) {
	if c.memory == nil {
		return false, ask(ctx)
	}
	source := t.Ride.Source
	if c.memory.silent&(1<<source) == 0 && !c.service.outages[source].down.Load() {
		attempt, cancel := context.WithTimeout(ctx, provisionalPatience)
		defer cancel()
		if err := ask(attempt); !suggestsOutage(ctx, err) {
			return false, err
		}
	}
	c.memory.silent |= 1 << source
	return true, nil
}

// usedMemory reports whether the check has done without a source.
func (c *check) usedMemory() bool { return c.memory != nil && c.memory.silent != 0 }

// rememberedRow stands in for a ticket's row.
func (c *check) rememberedRow(t *index.Ticket) ticketRow {
	return ticketRow{found: true, ticket: t.Ticket, runCancelled: c.rules.cancelled[t.Run]}
}

// read returns a ticket's row.
func (c *check) read(ctx context.Context, t *index.Ticket) (row ticketRow, err error) {
	useMemory, err := c.askSource(ctx, t, func(ctx context.Context) (err error) {
		if err := c.service.writePendingOf(ctx, t.Ride.Source, t.ID); err != nil {
			return err
		}
		row, err = c.service.storeOf(t).read(ctx, t.ID)
		return err
	})
	if useMemory {
		return c.rememberedRow(t), nil
	}
	return row, err
}

// takenBy returns the ID of the request that took a ticket through this gate's step, or "".
func (c *check) takenBy(ctx context.Context, t *index.Ticket) (id string, err error) {
	useMemory, err := c.askSource(ctx, t, func(ctx context.Context) (err error) {
		id, err = c.service.storeOf(t).takenBy(ctx, t.ID, c.step())
		return err
	})
	if useMemory {
		return c.memory.holders[passageOf(t, c.step())], nil
	}
	return id, err
}

// advance takes a ticket a step further, as ticketStore.advance does.
func (c *check) advance(ctx context.Context, step step, t *index.Ticket, requestID string) (row ticketRow, err error) {
	useMemory, err := c.askSource(ctx, t, func(ctx context.Context) (err error) {
		row, err = c.service.pass(ctx, step, t, requestID)
		return err
	})
	if useMemory {
		return c.advanceInMemory(ctx, step, t, requestID)
	}
	return row, err
}

// pass takes a ticket through a gate in its source, without contradicting a provisional gate: the ticket's
// marks are written first, and a passage that is claimed during the write is left to that claim.
func (s *Service) pass(ctx context.Context, step step, t *index.Ticket, requestID string) (ticketRow, error) {
	if err := s.writePendingOf(ctx, t.Ride.Source, t.ID); err != nil {
		return ticketRow{}, err
	}
	row, err := s.advance(ctx, step, t, requestID)
	if row.advanced && !row.repeated {
		row.advanced = s.ledger.Admit(passageOf(t, step), cmp.Or(requestID, "unnamed"))
	}
	return row, err
}

func (c *check) advanceInMemory(ctx context.Context, step step, t *index.Ticket, requestID string) (ticketRow, error) {
	if requestID == "" {
		requestID = "transfer " + c.stepID // a mark needs an owner
	}
	row := c.rememberedRow(t)
	passage := passageOf(t, step)
	// A repeat claims again, because the first attempt may have reached too few nodes.
	repeated := c.memory.holders[passage] == requestID
	allowed := slices.Contains(transitions[step].from, t.Status) && (step == stepExit || !row.runCancelled)
	if !repeated && !allowed {
		return row, nil
	}
	holder, err := c.service.ledger.Claim(ctx, marks.Mark{Passage: passage, Request: requestID, Seen: t.Ticket, At: time.Now()})
	if err != nil {
		return ticketRow{}, err
	}
	c.memory.holders[passage] = holder
	row.advanced = holder == requestID
	row.ticket.Status = t.Status.Marked(passage.To)
	return row, nil
}

// stepOf returns the step that leads to a mark's status.
func stepOf(to rail.Status) step {
	if to == rail.Exited {
		return stepExit
	}
	return stepEnter
}
