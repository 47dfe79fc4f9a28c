package replica

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/listener"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

const (
	// idleEvery is how often the follower and the loader look for work when they have none.
	idleEvery    = 100 * time.Millisecond
	queryTimeout = 5 * time.Second
)

// Config is what the replicas of one node share.
type Config struct {
	Grid    *grid.Grid
	Cluster *source.Cluster
	// Railway returns the node's timetable, or nil before the first import.
	Railway func() *compute.Railway
	// Now returns the railway's time, which decides what rides are over.
	Now func() rail.Instant
	// Running returns the runs that are late, which stay in memory for longer.
	Running func() *running.Table
	// Applied is told of each batch once the node's copies have it. It may see a transaction twice.
	Applied func(rail.Source, cdc.Batch)
	Log     *slog.Logger
}

// Replica is this node's copies of one source.
type Replica struct {
	Source *source.DB
	// Listener is this node's candidate to be the source's listener. The caller runs it.
	Listener *listener.Listener

	config  *Config
	journal state.Journal
	copies  *grid.SourceCopies
	log     *slog.Logger
	// currentListener is what the source said of its listener when last asked. It is never nil.
	currentListener atomic.Pointer[state.ListenerInfo]
	// changing is held to change the copies, and by whoever needs them to stand still over several
	// steps. It is taken before the copies' own locks, and queries never wait for it.
	changing sync.Mutex
	// rebuilding allows one rebuild at a time, which bounds the memory that rebuilds take.
	rebuilding sync.Mutex
	// installed wakes the follower when the loader has installed a copy.
	installed chan struct{}
	expected  expectedRuns
	// proofs is used by the follower alone.
	proofs proofs

	fromPeers, fromCheckpoints atomic.Uint64
}

// Set is a node's replicas, indexed by source.
type Set []*Replica

// NewSet prepares the replicas of a node, and registers the calls that they serve. The node must not
// have joined its grid yet.
func NewSet(c Config, address grid.Address) Set {
	var set Set
	for _, db := range c.Cluster.Sources {
		set = append(set, newReplica(&c, db, address))
	}
	c.Grid.Handle(rpc.MethodPull, set.servePull)
	c.Grid.Handle(rpc.MethodRebuild, rpc.JSONHandler(set.serveRebuild))
	c.Grid.Handle(rpc.MethodSurvey, rpc.JSONHandler(set.serveSurvey))
	return set
}

func newReplica(c *Config, db *source.DB, address grid.Address) *Replica {
	r := &Replica{
		Source:    db,
		config:    c,
		journal:   state.JournalOf(db),
		copies:    c.Grid.Copies(db.Number),
		log:       c.Log.With("source", db.Number+1),
		installed: make(chan struct{}, 1),
	}
	r.Listener = &listener.Listener{
		Snapshots: &listener.Snapshots{Source: db, Journal: r.journal, Key: c.Cluster.DocumentKey(), Placement: placement, Horizon: c.horizon},
		Address:   string(address),
		Log:       r.log,
	}
	r.currentListener.Store(&state.ListenerInfo{})
	return r
}

// of returns the replica of a source that another node has named.
func (s Set) of(number rail.Source) (*Replica, error) {
	if int(number) >= len(s) {
		return nil, fmt.Errorf("malformed request: there is no source %d", int(number)+1)
	}
	return s[number], nil
}

// Keep follows the stream and keeps the owned partitions loaded, until ctx ends.
func (r *Replica) Keep(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { r.follow(ctx) })
	loops.Go(func() { r.keepOwned(ctx) })
	loops.Wait()
}

// ListenerInfo returns what the source said of its listener when this node last asked.
func (r *Replica) ListenerInfo() state.ListenerInfo { return *r.currentListener.Load() }

// Position returns how far all of this node's copies have come, or zero if it has none.
func (r *Replica) Position() (at rail.Position) {
	r.copies.View(func(copies *grid.Copies) { at, _ = oldest(copies) })
	return at
}

// Loads returns how many copies were loaded from other nodes, and how many from checkpoints.
func (r *Replica) Loads() (fromPeers, fromCheckpoints uint64) {
	return r.fromPeers.Load(), r.fromCheckpoints.Load()
}

func (r *Replica) update(f func(*grid.Copies)) {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.copies.Update(f)
}
