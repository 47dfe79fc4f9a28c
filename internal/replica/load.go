package replica

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	transferTimeout = 30 * time.Second
	// surplusGrace keeps a copy that has moved until every node has heard where it went.
	surplusGrace = time.Second
)

// keepOwned loads the partitions that Olric gives this node, and drops those that have moved on.
func (r *Replica) keepOwned(ctx context.Context) {
	failures := pace.FailureLog{Log: r.log}
	var (
		surplus grid.PartitionSet
		judged  time.Time
		sweeper sweeper
	)
	for alive := true; alive; alive = pace.Sleep(ctx, idleEvery) {
		if err := r.dropFutureCopies(ctx); err != nil {
			failures.Note(ctx, "cannot load partitions", err)
		}
		if missing := r.config.Grid.Owned().Without(r.shelf.Warm()); missing.Len() > 0 && r.shelf.Fault() == "" {
			failures.Note(ctx, "cannot load partitions", r.load(ctx, missing))
		}
		if time.Since(judged) >= surplusGrace && !r.config.Grid.Draining() {
			now := r.config.Grid.Surplus(r.Source.Number)
			r.drop(now.Within(surplus))
			surplus, judged = now, time.Now()
		}
		sweeper.sweep(r)
	}
}

func (r *Replica) drop(set grid.PartitionSet) {
	r.update(func(copies *grid.Copies) {
		for p := range set.All() {
			copies[p] = grid.Copy{}
		}
	})
}

// install swaps a loaded copy in whole.
func (r *Replica) install(p grid.Partition, c grid.Copy) {
	r.update(func(copies *grid.Copies) { copies[p] = c })
	select {
	case r.loaded <- struct{}{}:
	default:
	}
}

func (r *Replica) load(ctx context.Context, missing grid.PartitionSet) error {
	var unheld grid.PartitionSet
	for p := range missing.All() {
		transfer, cancel := context.WithTimeout(ctx, transferTimeout)
		c, err := r.config.Grid.FetchCopy(transfer, r.Source.Number, p, emptyCopy)
		if cancel(); err != nil {
			unheld.Add(p)
			continue
		}
		r.install(p, c)
		r.fromPeers.Add(1)
	}
	if unheld.Len() == 0 {
		return nil
	}
	query, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	checkpoints, err := state.JournalOf(r.Source).Checkpoints(query)
	if err != nil || len(checkpoints) == 0 {
		return err
	}
	newest := checkpoints[len(checkpoints)-1]
	if newest.Horizon > r.config.Now() {
		return fmt.Errorf("the newest checkpoint was taken at a later railway time, %s; the listener is taking a new one", newest.Horizon.Time())
	}
	// Olric may have moved some since, while the other nodes of a cold start were joining.
	unheld = unheld.Within(r.config.Grid.Owned())
	copies, err := loadCheckpoint(ctx, r.Source, newest, unheld)
	if err != nil {
		return err
	}
	if err := catchUp(ctx, copies, forever, journalOf(r.Source)); err != nil {
		return err
	}
	for p := range copies.Warm().All() {
		r.install(p, copies[p])
		r.fromCheckpoints.Add(1)
	}
	return nil
}

// loadCheckpoint builds copies that nobody else can see yet.
func loadCheckpoint(ctx context.Context, source *source.DB, checkpoint state.Checkpoint, set grid.PartitionSet) (*grid.Copies, error) {
	copies := new(grid.Copies)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for p := range set.All() {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, transferTimeout)
			defer cancel()
			c, a := &copies[p], applier{copies: copies}
			*c = emptyCopy()
			c.Entries[compute.Kind], c.Position = compute.LoadRuns(), checkpoint.Position
			a.active.Add(p)
			err := cdc.ReadCheckpoint(ctx, state.JournalOf(source), checkpoint.ID, uint8(p), a.apply)
			Runs(c).Settle()
			return err
		})
	}
	return copies, group.Wait()
}

// fetcher returns the transactions after a position, or an empty batch if there are none yet.
type fetcher func(ctx context.Context, after rail.Position) (cdc.Batch, error)

func journalOf(source *source.DB) fetcher {
	return func(ctx context.Context, after rail.Position) (cdc.Batch, error) {
		ctx, cancel := context.WithTimeout(ctx, transferTimeout)
		defer cancel()
		return cdc.ReadJournal(ctx, state.JournalOf(source), after)
	}
}

// catchUp advances private copies, all at one position, until the given one or the end of the
// stream. It reads the next batch while it applies one.
func catchUp(ctx context.Context, copies *grid.Copies, until rail.Position, fetch fetcher) error {
	type fetched struct {
		batch cdc.Batch
		err   error
	}
	next := make(chan fetched, 1)
	start := func(after rail.Position) {
		batch, err := fetch(ctx, after)
		next <- fetched{batch, err}
	}
	after, ok := oldest(copies)
	if !ok || !after.Before(until) {
		return nil
	}
	for start(after); ; {
		got := <-next
		if got.err != nil || !after.Before(got.batch.End) {
			return got.err
		}
		last := !got.batch.End.Before(until)
		if !last {
			go start(got.batch.End)
		}
		if err := advance(copies, got.batch, after, until); err != nil {
			return err
		}
		if _, ok := oldest(copies); !ok {
			return fmt.Errorf("%w after %s", cdc.ErrGap, after.AsOf().Format(time.RFC3339))
		}
		if after = got.batch.End; last {
			return nil
		}
	}
}
