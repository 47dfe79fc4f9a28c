package simulate

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	defaultWorkers    = 4
	defaultPassengers = 100_000
	statementTimeout  = 5 * time.Second
	failurePause      = 50 * time.Millisecond
	// After so many refusals in a row a worker pauses, so that a sold-out railway is not hammered.
	refusalsPerPause = 64
)

// Options says how Run behaves. With one worker, a fixed clock and no other writer, a seed always gives the same changes.
type Options struct {
	Rate       float64 // changes a second; 0 is flat out
	Seed       uint64
	Workers    int              // 4 by default
	Count      int              // stop after so many changes; 0 is never
	Passengers int              // buyers are Passenger(0) to Passenger(Passengers-1); 100,000 by default
	Now        func() time.Time // the railway's clock; time.Now by default
	Deletes    bool             // also delete tickets, and hand them to other passengers
	Progress   func(Totals)     // called every second
}

// Totals counts committed changes by kind, and the attempts that changed nothing.
type Totals struct {
	Sold, Paid, Expired, Refunded, Changed, Reseated, Deleted, HandedOver int64

	Conflicts int64 // the seat was taken, or the run or ticket had changed
	Failures  int64 // the database did not answer
	LastError error // of the latest failure
}

// Changes returns how many transactions committed.
func (t Totals) Changes() int64 {
	return t.Sold + t.Paid + t.Expired + t.Refunded + t.Changed + t.Reseated + t.Deleted + t.HandedOver
}

type simulation struct {
	Options
	cluster *source.Cluster
	catalog atomic.Pointer[importer.Catalog]
	limiter *rate.Limiter
	begun   atomic.Int64

	mu     sync.Mutex
	totals Totals
}

// Run changes tickets, one transaction at a time, until Count is reached or ctx ends. Neither is an
// error. It outlasts database restarts and follows imports.
func Run(ctx context.Context, cluster *source.Cluster, options Options) (Totals, error) {
	if options.Rate < 0 || options.Workers < 0 || options.Count < 0 || options.Passengers < 0 {
		return Totals{}, errors.New("a simulation's rate, workers, count and passengers cannot be negative")
	}
	catalog, err := importer.New(cluster).Catalog(ctx, nil)
	if err != nil {
		return Totals{}, err
	}
	s := &simulation{Options: options, cluster: cluster}
	s.catalog.Store(catalog)
	s.Passengers = cmp.Or(s.Passengers, defaultPassengers)
	if s.Now == nil {
		s.Now = time.Now
	}
	// The burst makes up for short stalls.
	s.limiter = rate.NewLimiter(cmp.Or(rate.Limit(s.Rate), rate.Inf), 1+int(min(s.Rate/20, 1e6)))

	workers, ctx := errgroup.WithContext(ctx)
	for i := range cmp.Or(s.Workers, defaultWorkers) {
		workers.Go(func() error { return s.work(ctx, &clerk{simulation: s, rng: rand.New(rand.NewPCG(s.Seed, uint64(i)))}) })
	}
	var watcher sync.WaitGroup
	watcher.Go(func() { s.watch(ctx) })
	err = workers.Wait()
	watcher.Wait()
	return s.totals, err
}

// watch follows imports and reports progress.
func (s *simulation) watch(ctx context.Context) {
	for pace.Sleep(ctx, time.Second) {
		if catalog, err := importer.New(s.cluster).Catalog(ctx, s.catalog.Load()); err == nil { // the workers report a database that is down
			s.catalog.Store(catalog)
		}
		if s.Progress != nil {
			s.mu.Lock()
			totals := s.totals
			s.mu.Unlock()
			s.Progress(totals)
		}
	}
}

func (s *simulation) work(ctx context.Context, c *clerk) error {
	for s.Count == 0 || s.begun.Add(1) <= int64(s.Count) {
		if !pace.Sleep(ctx, s.limiter.Reserve().Delay()) {
			return nil
		}
		if err := s.change(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// change tries until one transaction commits or ctx ends.
func (s *simulation) change(ctx context.Context, c *clerk) error {
	for attempt := 1; ctx.Err() == nil; attempt++ {
		// The statement is not cancelled with ctx, because an abandoned one could still commit
		// after Run has returned.
		statement, cancel := context.WithTimeout(context.WithoutCancel(ctx), statementTimeout)
		counter, err := c.serve(statement)
		cancel()
		refusal, _ := errors.AsType[*pgconn.PgError](err)
		switch {
		case err == nil:
			s.count(counter, nil)
			return nil
		case errors.Is(err, errNothingOnSale), refusal != nil && refusal.Code == "42501": // no privilege
			return err
		case errors.Is(err, pgx.ErrNoRows), refusal != nil && (refusal.Code[:2] == "23" || refusal.Code[:2] == "40"):
			// The ticket had changed, a constraint refused the write (class 23), or it lost a race (class 40).
			s.count(&s.totals.Conflicts, nil)
			if attempt%refusalsPerPause == 0 {
				pace.Sleep(ctx, failurePause)
			}
		default:
			s.count(&s.totals.Failures, err)
			pace.Sleep(ctx, failurePause)
		}
	}
	return nil
}

func (s *simulation) count(counter *int64, failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*counter++
	if failure != nil {
		s.totals.LastError = failure
	}
}
