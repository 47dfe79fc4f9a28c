package webhook

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// eventLife is how long an event is tried before it is dropped.
	eventLife      = 72 * time.Hour
	postsAtOnce    = 16
	eventsPerRound = 128
	runsPerRound   = 16
)

// Config is everything that a Sender depends on.
type Config struct {
	// Receiver is called before each round, so that new settings take effect.
	Receiver func() Receiver
	// Railway returns the node's timetable, or nil before the first import.
	Railway  func() *compute.Railway
	Now      func() rail.Instant
	Metrics  prometheus.Registerer
	Failures *pace.FailureLog
}

// Sender delivers the events of any source's outboxes. It is safe for concurrent use.
type Sender struct {
	config   Config
	attempts *prometheus.CounterVec
}

// NewSender returns a sender, and registers its metrics.
func NewSender(config Config) *Sender {
	attempts := promauto.With(config.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "seatgrid_webhooks_total", Help: "Attempts at a webhook: delivered, failed or dropped.",
	}, []string{"result"})
	return &Sender{config: config, attempts: attempts}
}

// Drain tells a source whether webhooks are on, and posts its events that are due, until none is left or
// the receiver fails a whole round. Orders and tickets take turns, so a cancelled train holds up no order.
func (s *Sender) Drain(ctx context.Context, store orderdb.Store) error {
	for {
		receiver := s.config.Receiver()
		query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
		err := store.EnableWebhooks(query, receiver.URL != "")
		cancel()
		if err != nil || receiver.URL == "" {
			return err
		}
		runs, announceErr := s.announceRuns(ctx, store)
		orders, orderErr := s.deliver(ctx, receiver, orderOutbox(store))
		tickets, ticketErr := s.deliver(ctx, receiver, ticketOutbox(store))
		err = errors.Join(announceErr, orderErr, ticketErr)
		if runs+orders+tickets == 0 {
			return err
		}
		s.config.Failures.Note(ctx, "cannot deliver webhooks", err)
	}
}

// announceRuns turns some runs' changes into events about their tickets, and returns how many runs it has dealt with.
func (s *Sender) announceRuns(ctx context.Context, store orderdb.Store) (int, error) {
	railway := s.config.Railway()
	if railway == nil {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	return store.AnnounceRuns(ctx, runsPerRound, func(run *orderdb.ChangedRun) (orderdb.Announced, []wire.TicketEvent) {
		return runNews(railway.Timetable, run, s.config.Now())
	})
}

// deliver posts one round of an outbox's events, and returns how many it has taken out.
func (s *Sender) deliver(ctx context.Context, receiver Receiver, box outbox) (int, error) {
	query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	events, err := box.claim(query)
	cancel()
	if err != nil {
		return 0, err
	}
	finished, failure := s.postAll(ctx, receiver, events)
	if len(finished) == 0 {
		return 0, failure
	}
	query, cancel = context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	if err := box.delete(query, finished); err != nil {
		return 0, errors.Join(failure, err)
	}
	return len(finished), failure
}

// postAll tries each event once. It returns those that need no further attempt, and the first failure.
func (s *Sender) postAll(ctx context.Context, receiver Receiver, events []delivery) (finished []orderdb.EventID, failure error) {
	var (
		posts errgroup.Group
		mu    sync.Mutex
	)
	posts.SetLimit(postsAtOnce)
	for _, event := range events {
		posts.Go(func() error {
			err := receiver.post(ctx, event.body)
			switch {
			case err == nil:
				s.attempts.WithLabelValues("delivered").Inc()
			case time.Since(event.at) >= eventLife:
				s.attempts.WithLabelValues("dropped").Inc()
			default:
				s.attempts.WithLabelValues("failed").Inc()
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			finished = append(finished, event.id)
			return err
		})
	}
	failure = posts.Wait()
	return finished, failure
}
