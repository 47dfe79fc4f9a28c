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
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	// loadTimeout bounds the reading of one copy, or of one batch.
	loadTimeout = 30 * time.Second
	// maxParallelLoads is how many partitions of a checkpoint are read at once, each on its own connection.
	maxParallelLoads = 4
	// surplusGrace keeps a copy that has moved until every node has heard where it went.
	surplusGrace = time.Second
)

// keepOwned loads the partitions that Olric gives this node, and drops those that have moved on.
func (r *Replica) keepOwned(ctx context.Context) {
	const message = "cannot load partitions"
	failures := pace.FailureLog{Log: r.log}
	var (
		surplus surplusCopies
		sweeper sweeper
	)
	for {
		if err := r.dropFutureCopies(ctx); err != nil {
			failures.Note(ctx, message, err)
		}
		missing := r.config.Grid.Owned().Without(r.copies.Warm())
		if missing.Len() > 0 && r.copies.Fault() == "" {
			failures.Note(ctx, message, r.load(ctx, missing))
		}
		r.dropSurplus(&surplus)
		sweeper.sweep(r)
		if !pace.Sleep(ctx, idleEvery) {
			return
		}
	}
}

// surplusCopies is the copies that this node held and no longer needed, when it last checked.
type surplusCopies struct {
	partitions grid.PartitionSet
	checked    time.Time
}

// dropSurplus drops the copies that two checks in a row have found to be surplus.
func (r *Replica) dropSurplus(last *surplusCopies) {
	if time.Since(last.checked) < surplusGrace || r.config.Grid.Draining() {
		return
	}
	surplus := r.config.Grid.Surplus(r.Source.Number)
	stillSurplus := surplus.Within(last.partitions)
	r.update(func(copies *grid.Copies) {
		for p := range stillSurplus.All() {
			copies[p] = grid.Copy{}
		}
	})
	*last = surplusCopies{partitions: surplus, checked: time.Now()}
}

// install swaps a loaded copy in whole, and wakes the follower to bring it up to date.
func (r *Replica) install(p grid.Partition, c grid.Copy) {
	r.update(func(copies *grid.Copies) { copies[p] = c })
	select {
	case r.installed <- struct{}{}:
	default:
	}
}

// load prefers another node's copy, which costs Postgres nothing.
func (r *Replica) load(ctx context.Context, missing grid.PartitionSet) error {
	var unavailable grid.PartitionSet
	for p := range missing.All() {
		transfer, cancel := context.WithTimeout(ctx, loadTimeout)
		c, err := r.config.Grid.FetchCopy(transfer, r.Source.Number, p, emptyCopy)
		cancel()
		if err != nil {
			unavailable.Add(p)
			continue
		}
		r.install(p, c)
		r.fromPeers.Add(1)
	}
	if unavailable.Len() == 0 {
		return nil
	}
	return r.loadFromSource(ctx, unavailable)
}

// loadFromSource builds copies from the newest checkpoint and the journal. It does nothing before
// the listener has stored the first checkpoint.
func (r *Replica) loadFromSource(ctx context.Context, partitions grid.PartitionSet) error {
	query, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	checkpoints, err := r.journal.Checkpoints(query)
	if err != nil || len(checkpoints) == 0 {
		return err
	}
	newest := checkpoints[len(checkpoints)-1]
	if newest.Horizon > r.config.Now() {
		return fmt.Errorf("the newest checkpoint was taken at a later railway time, %s; the listener is taking a new one", newest.Horizon.Time())
	}
	// Olric may have moved some of them since, while the other nodes of a cold start were joining.
	partitions = partitions.Within(r.config.Grid.Owned())
	copies, err := loadCheckpoint(ctx, r.journal, newest, partitions)
	if err != nil {
		return err
	}
	if err := catchUp(ctx, copies, forever, journalFetcher(r.journal)); err != nil {
		return err
	}
	for p := range copies.Warm().All() {
		r.install(p, copies[p])
		r.fromCheckpoints.Add(1)
	}
	return nil
}

// loadCheckpoint builds copies that nobody else can see yet.
func loadCheckpoint(ctx context.Context, journal state.Journal, checkpoint state.Checkpoint, partitions grid.PartitionSet) (*grid.Copies, error) {
	copies := new(grid.Copies)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxParallelLoads))
	for p := range partitions.All() {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, loadTimeout)
			defer cancel()
			c := &copies[p]
			*c = emptyCopy()
			c.Entries[compute.Kind] = compute.LoadRuns()
			c.Position = checkpoint.Position
			a := applier{copies: copies}
			a.active.Add(p)
			err := cdc.ReadCheckpoint(ctx, journal, checkpoint.ID, uint8(p), a.apply)
			a.stampRevision(checkpoint.Position)
			Runs(c).Settle()
			return err
		})
	}
	return copies, group.Wait()
}

// fetcher returns the transactions after a position, or an empty batch if there are none yet.
type fetcher func(ctx context.Context, after rail.Position) (cdc.Batch, error)

func journalFetcher(journal state.Journal) fetcher {
	return func(ctx context.Context, after rail.Position) (cdc.Batch, error) {
		ctx, cancel := context.WithTimeout(ctx, loadTimeout)
		defer cancel()
		return cdc.ReadJournal(ctx, journal, after)
	}
}

// catchUp advances copies to the position until, or to the end of the stream. The copies must all
// stand at one position, and nobody else may see them. It fetches the next batch while it applies one.
func catchUp(ctx context.Context, copies *grid.Copies, until rail.Position, fetch fetcher) error {
	after, anyWarm := oldest(copies)
	if !anyWarm || !after.Before(until) {
		return nil
	}
	type result struct {
		batch cdc.Batch
		err   error
	}
	results := make(chan result, 1) // buffered, so that a fetch whose result is not wanted can end
	fetchAfter := func(at rail.Position) {
		batch, err := fetch(ctx, at)
		results <- result{batch, err}
	}
	fetchAfter(after)
	for {
		fetched := <-results
		if fetched.err != nil || !after.Before(fetched.batch.End) {
			return fetched.err
		}
		batch := fetched.batch
		needMore := batch.End.Before(until)
		if needMore {
			go fetchAfter(batch.End)
		}
		if err := advance(copies, batch, after, until); err != nil {
			return err
		}
		if _, anyWarm := oldest(copies); !anyWarm {
			return fmt.Errorf("%w after %s", cdc.ErrGap, after.AsOf().Format(time.RFC3339))
		}
		if !needMore {
			return nil
		}
		after = batch.End
	}
}
