package booking

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// refundsPerCommit is how many tickets RefundAll refunds between two reports of progress.
const refundsPerCommit = 200

// These reasons say why RefundAll or RebookAll has left a ticket as it was. They are part of the API.
const (
	reasonNoTrain     orderdb.Reason = "no_train"
	reasonStillQueued orderdb.Reason = "still_queued"
)

// RunTickets chooses the tickets of one run that are to be refunded or rebooked.
type RunTickets struct {
	Run    rail.RunID
	Source rail.Source
	// All takes every ticket. Otherwise only the stranded ones are taken: those that are displaced, on a
	// cancelled run, or for a stop that the run skips.
	All bool
	// Progress counts the tickets that have been dealt with. Its calls do not overlap.
	Progress func(done, total int)
}

// Outcome is what has become of one ticket. One that has no Reason was refunded or rebooked.
type Outcome struct {
	Ticket rail.TicketID
	// Reason says why it was left as it was.
	Reason orderdb.Reason
	// Replacement is the new ticket of one that was rebooked.
	Replacement *orderdb.SoldTicket
}

// outcomes collects what becomes of a run's tickets. It is safe for concurrent use.
type outcomes struct {
	mu       sync.Mutex
	list     []Outcome
	total    int
	progress func(done, total int)
}

func (o *outcomes) add(more ...Outcome) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.list = append(o.list, more...)
	o.progress(len(o.list), o.total)
}

func (o *outcomes) sorted() []Outcome {
	slices.SortFunc(o.list, func(a, b Outcome) int { return cmp.Compare(a.Ticket, b.Ticket) })
	return o.list
}

// Manifest returns a run's passengers, and the timetable version that describes their seats and stops.
func (s *Service) Manifest(ctx context.Context, run rail.RunID, number rail.Source) ([]orderdb.Passenger, rail.Version, error) {
	ctx, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	return s.sources[number].store.Manifest(ctx, run)
}

// chooseTickets returns the chosen tickets that can be returned. The outcomes start with the other chosen ones.
func (s *Service) chooseTickets(ctx context.Context, choice RunTickets) ([]orderdb.Passenger, *outcomes, error) {
	passengers, _, err := s.Manifest(ctx, choice.Run, choice.Source)
	if err != nil {
		return nil, nil, err
	}
	var returnable []orderdb.Passenger
	done := &outcomes{progress: choice.Progress}
	for _, p := range passengers {
		if !choice.All && p.Stranded == "" {
			continue
		}
		done.total++
		if p.Database != "" {
			done.list = append(done.list, Outcome{Ticket: p.ID, Reason: orderdb.SoldElsewhere})
		} else if reason, _ := whyNotReturnable(p.Status); reason != "" {
			done.list = append(done.list, Outcome{Ticket: p.ID, Reason: reason})
		} else {
			returnable = append(returnable, p)
		}
	}
	return returnable, done, nil
}

// RefundAll refunds the chosen tickets of a run. What it has done stays done if it is interrupted, and
// calling it again deals with the rest.
func (s *Service) RefundAll(ctx context.Context, choice RunTickets) ([]Outcome, error) {
	passengers, done, err := s.chooseTickets(ctx, choice)
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(passengers, refundsPerCommit) {
		ids := make([]rail.TicketID, len(some))
		for i := range some {
			ids[i] = some[i].ID
		}
		query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
		refunded, err := s.sources[choice.Source].store.RefundSome(query, ids, choice.All)
		cancel()
		if err != nil {
			return nil, err
		}
		results := make([]Outcome, len(ids))
		for i, id := range ids {
			results[i].Ticket = id
			if !slices.Contains(refunded, id) {
				results[i].Reason = orderdb.TicketGone
			}
		}
		done.add(results...)
	}
	return done.sorted(), nil
}
