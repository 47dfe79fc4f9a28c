package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	placeEvery = 500 * time.Millisecond
	// splitPatience gives gossip its chance to mend a split before a node rejoins.
	splitPatience = 2 * time.Second
	// joinTries outlasts gossip's notice of a member that died during the first.
	joinTries = 6
)

// Config describes one node of a grid.
type Config struct {
	Sources   int
	Answerers [Kinds]Answerer
	// Key returns the cluster's 32-byte secret for a purpose.
	Key func(purpose string) []byte
	Log *slog.Logger
}

// Grid is one node's part of the cluster. Until Join it stands alone and owns nothing.
type Grid struct {
	config    Config
	address   Address
	shelves   []SourceCopies
	answerers [Kinds]Answerer
	server    *rpc.Server
	// version is rpc.Version, except in tests.
	version     int
	credentials *rpc.Credentials

	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup
	// leave ends the membership, and returns once Olric has stopped.
	leave func()

	member    atomic.Pointer[member]
	placement atomic.Pointer[placement]
	view      atomic.Pointer[view]
	known     atomic.Pointer[[]Address]
	draining  atomic.Bool

	callsMade, callsServed atomic.Uint64

	mu    sync.Mutex
	peers map[Address]*peer
}

// New returns a grid with empty shelves.
func New(c Config) *Grid {
	g := &Grid{config: c, shelves: make([]SourceCopies, c.Sources), answerers: c.Answerers, peers: map[Address]*peer{}, leave: func() {}}
	g.life, g.end = context.WithCancel(context.Background())
	g.version = rpc.Version
	g.server = rpc.NewServer(g.newReadHandler)
	g.Handle(rpc.MethodHoldings, g.serveHoldings)
	g.Handle(rpc.MethodCopy, g.serveCopy)
	g.placement.Store(&placement{})
	g.view.Store(&view{})
	g.known.Store(new([]Address))
	return g
}

// ResolveAddress turns host:port into the address that other nodes will call.
func ResolveAddress(text string) (Address, error) {
	tcp, err := net.ResolveTCPAddr("tcp", text)
	if err != nil {
		return "", fmt.Errorf("cluster address: %w", err)
	}
	at := netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap(), tcp.AddrPort().Port())
	if !at.Addr().IsValid() || at.Addr().IsUnspecified() || at.Port() == 0 || at.Port() > 65535-callPort {
		return "", fmt.Errorf("cluster address %q: give a host and port that the other nodes can call, such as 127.0.0.1:7400", text)
	}
	return Address(at.String()), nil
}

// Handle serves a method. Call it before Join.
func (g *Grid) Handle(method rpc.Method, h rpc.Handler) { g.server.Handle(method, h) }

// Join opens the node's ports and joins the cluster of the seeds, or founds one.
func (g *Grid) Join(ctx context.Context, address Address, seeds []Address) (err error) {
	g.address = address
	if g.credentials, err = rpc.NewCredentials(g.config.Key("node calls"), g.version); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", portOf(address, callPort))
	if err != nil {
		return portTaken(err)
	}
	g.tasks.Go(func() { g.server.Serve(g.life, listener, g.credentials) })
	g.Know(seeds)
	m, err := g.join(ctx)
	for try := 1; errors.Is(err, errUnsettled) && try < joinTries && ctx.Err() == nil; try++ {
		g.config.Log.Warn("cannot join yet", "error", err)
		m, err = g.join(ctx)
	}
	if err != nil {
		return err
	}
	g.member.Store(m)
	g.observe(ctx, m)
	// Knowing what the peers hold keeps a new node from loading it from Postgres.
	g.greet()
	membership, cancel := context.WithCancel(g.life)
	var keeping sync.WaitGroup
	keeping.Go(func() { g.keepMembership(membership) })
	g.leave = func() { cancel(); keeping.Wait() }
	return nil
}

// Know tells the grid which nodes have announced themselves, so that it can find its way back
// after a split.
func (g *Grid) Know(nodes []Address) { g.known.Store(&nodes) }

func (g *Grid) observe(ctx context.Context, m *member) {
	next := m.place(ctx, g.address, g.placement.Load())
	if old := g.placement.Swap(next); !slices.Equal(old.members, next.members) {
		g.config.Log.Info("members changed", "members", next.members)
	}
	g.meetPeers()
	m.anchor(ctx, g.address, next)
}

func (g *Grid) keepMembership(ctx context.Context) {
	united := time.Now()
	for pace.Sleep(ctx, placeEvery) {
		m := g.member.Load()
		if m != nil && time.Since(united) > splitPatience && g.outnumbered() {
			g.config.Log.Warn("the cluster is split; rejoining")
			g.member.Swap(nil).leave()
			m = nil
		}
		if m == nil {
			var err error
			if m, err = g.join(ctx); err != nil {
				g.config.Log.Warn("cannot rejoin", "error", err)
				continue
			}
			g.member.Store(m)
			united = time.Now()
		}
		if g.observe(ctx, m); !g.outnumbered() {
			united = time.Now()
		}
	}
	if m := g.member.Swap(nil); m != nil {
		m.leave()
	}
}

// outnumbered reports whether this node can reach a separate Olric cluster that it should join.
// Gossip never looks for members that it has given up on, so the smaller cluster moves, or of two
// equals the one with higher addresses.
func (g *Grid) outnumbered() bool {
	mine := g.placement.Load().members
	for address, h := range g.Peers() {
		separate := !h.Draining && !slices.Contains(mine, address) && !slices.Contains(h.Members, g.address)
		if separate && cmp.Or(cmp.Compare(len(mine), len(h.Members)), slices.Compare(h.Members, mine)) < 0 {
			return true
		}
	}
	return false
}

// Drain leaves Olric, and goes on answering until the nodes that stay hold what this one does.
func (g *Grid) Drain(ctx context.Context) error {
	g.draining.Store(true)
	g.leave()
	for g.meetPeers(); !g.handedOver(); g.meetPeers() {
		if !pace.Sleep(ctx, pollEvery/4) {
			return fmt.Errorf("the other nodes have not taken over: %w", ctx.Err())
		}
	}
	if len(g.Peers()) > 0 {
		pace.Sleep(ctx, 2*pollEvery) // until they have heard the same of each other
	}
	return nil
}

// Close stops the node's part of the grid.
func (g *Grid) Close() {
	g.leave()
	g.mu.Lock()
	g.end()
	g.mu.Unlock()
	g.tasks.Wait()
}

// Call runs a method on a node, which may be this one.
func (g *Grid) Call(ctx context.Context, to Address, method rpc.Method, request []byte) ([]byte, error) {
	if to == g.address {
		return g.server.Call(ctx, method, request)
	}
	reply, err := g.peer(to).client.Call(ctx, method, request)
	if err != nil {
		return nil, fmt.Errorf("call %s: %w", to, err)
	}
	return reply, nil
}

// Get reads an entry through Olric's own routing. Queries read in place; this is for diagnosis.
func (g *Grid) Get(ctx context.Context, key string) ([]byte, error) {
	m := g.member.Load()
	if m == nil {
		return nil, errors.New("this node is not a member of a cluster")
	}
	response, err := m.dmap.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return response.Byte()
}

// Address returns this node's address.
func (g *Grid) Address() Address { return g.address }

// Sources returns how many sources feed the grid.
func (g *Grid) Sources() int { return len(g.shelves) }

// Copies returns this node's copies of a source.
func (g *Grid) Copies(source rail.Source) *SourceCopies { return &g.shelves[source] }

// Draining reports whether the node is on its way out.
func (g *Grid) Draining() bool { return g.draining.Load() }

// Owned returns the partitions that Olric places on this node.
func (g *Grid) Owned() PartitionSet {
	if g.draining.Load() {
		return PartitionSet{}
	}
	return g.placement.Load().owned
}

// Calls returns how many read calls this node has made and served.
func (g *Grid) Calls() (made, served uint64) { return g.callsMade.Load(), g.callsServed.Load() }
