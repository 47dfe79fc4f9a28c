package webhook

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	// eventLife is how long an event is tried before it is dropped.
	eventLife      = 72 * time.Hour
	postsAtOnce    = 16
	eventsPerRound = 128
)

// Sender delivers the events of any source's outbox. It is safe for concurrent use.
type Sender struct {
	receiver func() Receiver
	attempts *prometheus.CounterVec
	failures *pace.FailureLog
}

// NewSender returns a sender that calls receiver before each round, so that new settings take effect.
func NewSender(receiver func() Receiver, registry prometheus.Registerer, failures *pace.FailureLog) *Sender {
	attempts := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "seatgrid_webhooks_total", Help: "Attempts at a webhook: delivered, failed or dropped.",
	}, []string{"result"})
	return &Sender{receiver: receiver, attempts: attempts, failures: failures}
}

// Drain posts the events that are due, until none is left or the receiver fails a whole round.
func (s *Sender) Drain(ctx context.Context, outbox orderdb.Store) error {
	for {
		receiver := s.receiver()
		if receiver.URL == "" {
			return nil
		}
		query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
		events, err := outbox.ClaimEvents(query, eventsPerRound)
		cancel()
		if err != nil || len(events) == 0 {
			return err
		}
		finished, failure := s.postAll(ctx, receiver, events)

		query, cancel = context.WithTimeout(ctx, orderdb.QueryTimeout)
		err = outbox.DeleteEvents(query, finished)
		cancel()
		if err != nil || len(finished) == 0 {
			return errors.Join(failure, err)
		}
		s.failures.Note(ctx, "cannot deliver webhooks", failure)
	}
}

// postAll tries each event once. It returns those that need no further attempt, and the first failure.
func (s *Sender) postAll(ctx context.Context, receiver Receiver, events []orderdb.Event) (finished []orderdb.EventID, failure error) {
	var (
		posts errgroup.Group
		mu    sync.Mutex
	)
	posts.SetLimit(postsAtOnce)
	for _, event := range events {
		posts.Go(func() error {
			err := receiver.post(ctx, newEvent(event))
			switch {
			case err == nil:
				s.attempts.WithLabelValues("delivered").Inc()
			case time.Since(event.At) >= eventLife:
				s.attempts.WithLabelValues("dropped").Inc()
			default:
				s.attempts.WithLabelValues("failed").Inc()
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			finished = append(finished, event.ID)
			return err
		})
	}
	failure = posts.Wait()
	return finished, failure
}
