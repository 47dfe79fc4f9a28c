package gate

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// outage is what a node knows of whether a source is down.
type outage struct {
	// doubted asks Recover to test the source, and down is the result of the last test.
	doubted, down atomic.Bool
}

func (s *Service) doubtSources() {
	for i := range s.outages {
		s.outages[i].doubted.Store(true)
	}
}

func (s *Service) anySourceDown() bool {
	for i := range s.outages {
		if s.outages[i].down.Load() {
			return true
		}
	}
	return false
}

// ShareMarks fetches the provisional marks that this node has missed. Call it regularly, from one goroutine.
func (s *Service) ShareMarks(ctx context.Context) error { return s.ledger.CatchUp(ctx) }

// PendingMarks returns how many provisional marks wait for a source.
func (s *Service) PendingMarks(source rail.Source) int { return s.ledger.Count(source) }

// Recover finds out whether a source is down and, once it answers, writes its provisional marks. Call it
// regularly. It costs nothing until a provisional check has failed. Every node writes every mark, which is
// safe to repeat, so that none depends on the node that made it.
func (s *Service) Recover(ctx context.Context, source rail.Source) error {
	outage := &s.outages[source]
	if !outage.doubted.Swap(false) && !outage.down.Load() && s.ledger.Count(source) == 0 {
		return nil
	}
	if err := s.testSource(ctx, source); err != nil {
		return err
	}
	var failure error
	for _, mark := range s.ledger.Pending(source) {
		err := s.writePendingOf(ctx, source, mark.Ticket)
		if err == nil {
			continue
		}
		// A ticket that cannot be written holds up no other, unless the source has gone again.
		failure = err
		if err := s.testSource(ctx, source); err != nil {
			return err
		}
	}
	return failure
}

// testSource notes whether a source answers.
func (s *Service) testSource(ctx context.Context, source rail.Source) error {
	attempt, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	db := s.stores[source].db
	var standby bool
	err := db.Pool.QueryRow(attempt, `SELECT pg_is_in_recovery()`).Scan(&standby)
	if standby {
		err = errors.New("the server is a standby that has not been promoted")
	}
	if ctx.Err() == nil {
		s.outages[source].down.Store(err != nil)
	}
	return db.Wrap(err)
}

// writePendingOf writes a ticket's provisional marks, so that its row can be trusted again.
func (s *Service) writePendingOf(ctx context.Context, source rail.Source, ticket rail.TicketID) error {
	for _, mark := range s.ledger.PendingOf(source, ticket) {
		if err := s.stores[source].writeMark(ctx, mark); err != nil {
			return err
		}
		s.ledger.Settle(mark)
	}
	return nil
}
