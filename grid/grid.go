package grid

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Config describes one node of a grid.
type Config struct {
	// Sources is how many ticket databases feed the grid. It must be the same on every node.
	Sources int
	// Answerers holds, for each kind of entry, the function that answers reads from local copies.
	Answerers [Kinds]Answerer
	// Key returns the cluster's 32-byte secret for a purpose.
	Key func(purpose string) []byte
	Log *slog.Logger
}

// Grid is one node's part of the cluster. Until Join it stands alone and owns nothing.
type Grid struct {
	config  Config
	sources []SourceCopies // indexed by rail.Source
	server  *rpc.Server
	version int // rpc.Version, except in tests

	// Join sets these three.
	address     Address
	credentials *rpc.Credentials
	// leaveOlric ends the membership, and returns once Olric has stopped. It may be called again.
	leaveOlric func()

	// ctx ends at Close, which then waits for tasks. No task starts once it has ended.
	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup

	// member is nil before Join, between leaving and rejoining, and after Drain.
	member atomic.Pointer[member]
	// These three are never nil. Their values are replaced whole, so that a query needs no lock.
	placement atomic.Pointer[placement]
	view      atomic.Pointer[view]
	announced atomic.Pointer[[]Address]

	draining               atomic.Bool
	callsMade, callsServed atomic.Uint64
	transfers              transfers

	peersMu sync.Mutex
	peers   map[Address]*peer // each has a goroutine that polls it
}

// New returns a grid that holds no copies.
func New(c Config) *Grid {
	g := &Grid{
		config:     c,
		sources:    make([]SourceCopies, c.Sources),
		version:    rpc.Version,
		leaveOlric: func() {},
		peers:      map[Address]*peer{},
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.placement.Store(&placement{})
	g.view.Store(&view{})
	g.announced.Store(new([]Address))

	g.server = rpc.NewServer(g.newReadHandler)
	g.Handle(rpc.MethodHoldings, g.serveHoldings)
	g.Handle(rpc.MethodCopy, g.serveCopy)
	g.Handle(rpc.MethodCopyState, rpc.JSONHandler(g.serveCopyState))
	return g
}

// Close stops the node's part of the grid, without waiting for others to take over its copies.
func (g *Grid) Close() {
	g.leaveOlric()
	g.peersMu.Lock() // so that no poll is starting meanwhile
	g.cancel()
	g.peersMu.Unlock()
	g.tasks.Wait()
}

// Handle serves a method. Call it before Join.
func (g *Grid) Handle(method rpc.Method, handler rpc.Handler) { g.server.Handle(method, handler) }

// Call runs a method on a node, which may be this one.
func (g *Grid) Call(ctx context.Context, to Address, method rpc.Method, request []byte) ([]byte, error) {
	if to == g.address {
		return g.server.Call(ctx, method, request)
	}
	reply, err := g.ensurePeer(to).client.Call(ctx, method, request)
	if err != nil {
		return nil, fmt.Errorf("call %s: %w", to, err)
	}
	return reply, nil
}

// Address returns this node's address.
func (g *Grid) Address() Address { return g.address }

// Sources returns how many sources feed the grid.
func (g *Grid) Sources() int { return len(g.sources) }

// Copies returns this node's copies of a source.
func (g *Grid) Copies(source rail.Source) *SourceCopies { return &g.sources[source] }

// Draining reports whether Drain has been called.
func (g *Grid) Draining() bool { return g.draining.Load() }

// Owned returns the partitions that Olric places on this node. A draining node owns none.
func (g *Grid) Owned() PartitionSet {
	if g.draining.Load() {
		return PartitionSet{}
	}
	return g.placement.Load().owned
}

// Calls returns how many reads this node has sent to others, and how many it has served for them.
func (g *Grid) Calls() (made, served uint64) { return g.callsMade.Load(), g.callsServed.Load() }
