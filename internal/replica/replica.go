package replica

import (
	"context"
	"encoding/binary"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/listener"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	// pullWait is how long the listener holds a pull that it has nothing for.
	pullWait    = 3 * listener.HeartbeatEvery
	pullTimeout = pullWait + time.Second
	// pullEvery lets batches grow with load. It is the most that this adds to a commit's delay.
	pullEvery    = 3 * time.Millisecond
	idleEvery    = 100 * time.Millisecond
	queryTimeout = 5 * time.Second
)

// Config is what the replicas of one node share.
type Config struct {
	Grid    *grid.Grid
	Cluster *source.Cluster
	// Railway returns the node's timetable, or nil before the first import.
	Railway func() *compute.Railway
	Now     func() rail.Instant
	// Applied is told of each batch once the node's copies have it.
	Applied func(rail.Source, cdc.Batch)
	Log     *slog.Logger
}

// Replica is this node's copies of one source, and its bid to be that source's listener.
type Replica struct {
	Source   *source.DB
	Listener *listener.Listener

	config  *Config
	journal state.Journal
	shelf   *grid.SourceCopies
	log     *slog.Logger
	leader  atomic.Pointer[state.Leader]
	// step is held to change the shelf, and by whoever needs it to stand still while queries go on.
	step       sync.Mutex
	rebuilding sync.Mutex
	loaded     chan struct{}
	expected   expectedRuns

	fromPeers, fromCheckpoints atomic.Uint64
}

// Set is a node's replicas, by source.
type Set []*Replica

// NewSet prepares the replicas of a node that has not yet joined its grid.
func NewSet(c Config, address grid.Address) (set Set) {
	for _, source := range c.Cluster.Sources {
		r := &Replica{
			config: &c, Source: source, journal: state.JournalOf(source), shelf: c.Grid.Copies(source.Number),
			log: c.Log.With("source", source.Number+1), loaded: make(chan struct{}, 1),
		}
		r.Listener = &listener.Listener{
			Snapshots: &listener.Snapshots{Source: source, Journal: r.journal, Key: c.Cluster.DocumentKey(), Placement: Placement, Horizon: c.horizon},
			Address:   string(address), Log: r.log,
		}
		r.leader.Store(&state.Leader{})
		set = append(set, r)
	}
	c.Grid.Handle(rpc.MethodPull, set.servePull)
	c.Grid.Handle(rpc.MethodRebuild, set.serveRebuild)
	c.Grid.Handle(rpc.MethodSurvey, set.serveSurvey)
	return set
}

// Keep follows the stream and keeps the owned partitions warm, until ctx ends.
func (r *Replica) Keep(ctx context.Context) {
	var both sync.WaitGroup
	both.Go(func() { r.follow(ctx) })
	r.keepOwned(ctx)
	both.Wait()
}

// Leader returns the source's listener, as last read.
func (r *Replica) Leader() state.Leader { return *r.leader.Load() }

// Position returns how far this node's copies have come, or zero if it has none.
func (r *Replica) Position() (at rail.Position) {
	r.shelf.View(func(copies *grid.Copies) { at, _ = oldest(copies) })
	return at
}

// Loads returns how many copies were loaded from peers and from checkpoints.
func (r *Replica) Loads() (fromPeers, fromCheckpoints uint64) {
	return r.fromPeers.Load(), r.fromCheckpoints.Load()
}

func (r *Replica) update(f func(*grid.Copies)) {
	r.step.Lock()
	defer r.step.Unlock()
	r.shelf.Update(f)
}

func (r *Replica) follow(ctx context.Context) {
	failures := pace.FailureLog{Log: r.log}
	marks := &journalMarks{barrier: source.Barrier{Source: r.Source}}
	for ctx.Err() == nil {
		began, pause := time.Now(), idleEvery
		if after := r.Position(); after.Time == 0 {
			failures.Note(ctx, "cannot read changes", r.readLeader(ctx))
		} else {
			batch, err := r.fetchFresh(ctx, after, marks)
			if err == nil && after.Before(batch.End) {
				r.update(func(copies *grid.Copies) {
					err = advance(copies, batch, after, forever)
					refresh(copies, batch)
				})
				r.config.Applied(r.Source.Number, batch)
				if pause, began = pullEvery, time.Now(); batch.Size() > 64<<10 {
					pause = 0 // catching up
				}
			}
			failures.Note(ctx, "cannot read changes", err)
		}
		select {
		case <-ctx.Done():
		case <-r.loaded:
		case <-time.After(pause - time.Since(began)):
		}
	}
}

// fetch returns the transactions after a position: from the listener's memory, else from the
// journal. The batch is empty if there are none yet. A former listener needs no fence here, because
// all that it can send is commits that Postgres sent it.
func (r *Replica) fetch(ctx context.Context, after rail.Position) (cdc.Batch, error) {
	if batch, ok := r.pull(ctx, after); ok {
		return batch, nil
	}
	return r.readJournal(ctx, after)
}

// fetchFresh is fetch that also gives a batch from the journal its AsOf.
func (r *Replica) fetchFresh(ctx context.Context, after rail.Position, marks *journalMarks) (cdc.Batch, error) {
	if batch, ok := r.pull(ctx, after); ok {
		return batch, nil
	}
	batch, err := r.readJournal(ctx, after)
	if err != nil || r.shelf.Fault() != "" {
		return batch, err
	}
	batch.AsOf = marks.passedBy(batch.End)
	if err := marks.send(ctx); err != nil {
		r.log.Debug("cannot commit a mark", "error", err) // the batch is right all the same
	}
	return batch, nil
}

// pull asks the listener for the transactions after a position.
func (r *Replica) pull(ctx context.Context, after rail.Position) (_ cdc.Batch, ok bool) {
	leader := r.Leader().Address
	if leader == "" || r.shelf.Fault() != "" { // only Postgres can say that a fault has been lifted
		return cdc.Batch{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	request, _ := binary.Append(nil, binary.LittleEndian, pullRequest{r.Source.Number, after}) // of fixed size, so it cannot fail
	sent := clock.Now()
	reply, err := r.config.Grid.Call(ctx, grid.Address(leader), rpc.MethodPull, request)
	if err != nil || len(reply) < pullTrailerBytes {
		return cdc.Batch{}, false
	}
	record, trailer := reply[:len(reply)-pullTrailerBytes], reply[len(reply)-pullTrailerBytes:]
	batch, err := cdc.DecodeBatch(record)
	asOf, received := binary.LittleEndian.Uint64(trailer), binary.LittleEndian.Uint64(trailer[8:])
	batch.AsOf = clock.Translate(clock.Instant(asOf), clock.Instant(received), sent)
	return batch, err == nil
}

func (r *Replica) readJournal(ctx context.Context, after rail.Position) (cdc.Batch, error) {
	if err := r.readLeader(ctx); err != nil {
		return cdc.Batch{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return cdc.ReadJournal(ctx, r.journal, after)
}

// readLeader also learns whether the source can be trusted. The copies of one that cannot stay
// silent, and the loader replaces them once it is mended.
func (r *Replica) readLeader(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	leader, err := state.JournalOf(r.Source).Leader(ctx)
	if err == nil {
		r.leader.Store(&leader)
		r.shelf.SetFault(leader.Fault)
	}
	return err
}

type pullRequest struct {
	Source rail.Source
	After  rail.Position
}

// pullTrailerBytes follow the batch in a pull's reply: its AsOf, and the instant at which the pull came.
const pullTrailerBytes = 16

// servePull replies with a batch. Any failure sends the caller to Postgres.
func (s Set) servePull(ctx context.Context, payload []byte) ([]byte, error) {
	received := clock.Now()
	var request pullRequest
	if _, err := binary.Decode(payload, binary.LittleEndian, &request); err != nil || int(request.Source) >= len(s) {
		return nil, errors.New("malformed pull")
	}
	ctx, cancel := context.WithTimeout(ctx, pullWait)
	defer cancel()
	batch, err := s[request.Source].Listener.Since(ctx, request.After)
	if err != nil {
		return nil, err
	}
	reply := binary.LittleEndian.AppendUint64(batch.Encode(), uint64(batch.AsOf))
	return binary.LittleEndian.AppendUint64(reply, uint64(received)), nil
}
