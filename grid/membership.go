package grid

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	readPlacementEvery = 500 * time.Millisecond
	// splitPatience gives gossip its chance to mend a split before a node rejoins.
	splitPatience = 2 * time.Second
	// joinTries is enough for gossip to notice a member that died during the first try.
	joinTries = 6
)

// Join opens the node's ports and joins the cluster of the seeds. If none answers, it founds one.
func (g *Grid) Join(ctx context.Context, address Address, seeds []Address) error {
	credentials, err := rpc.NewCredentials(g.config.Key("node calls"), g.version)
	if err != nil {
		return err
	}
	g.address = address
	g.credentials = credentials
	listener, err := net.Listen("tcp", portOf(address, callPort))
	if err != nil {
		return portTaken(err)
	}
	g.tasks.Go(func() { g.server.Serve(g.ctx, listener, credentials) })

	g.Know(seeds)
	m, err := g.startMember(ctx)
	for try := 1; errors.Is(err, errUnsettled) && try < joinTries && ctx.Err() == nil; try++ {
		g.config.Log.Warn("cannot join yet", "error", err)
		m, err = g.startMember(ctx)
	}
	if err != nil {
		return err
	}
	g.member.Store(m)
	g.refreshPlacement(ctx, m)
	// Knowing what the peers hold keeps a new node from loading it from Postgres.
	g.awaitFirstPolls()

	membership, cancel := context.WithCancel(g.ctx)
	var keeping sync.WaitGroup
	keeping.Go(func() { g.keepMembership(membership) })
	g.leaveOlric = func() {
		cancel()
		keeping.Wait()
	}
	return nil
}

// Know tells the grid which nodes have announced themselves in Postgres. It polls them even if Olric
// does not list them, which is how the sides of a split find each other again.
func (g *Grid) Know(nodes []Address) { g.announced.Store(&nodes) }

func (g *Grid) refreshPlacement(ctx context.Context, m *member) {
	old := g.placement.Load()
	next := m.readPlacement(ctx, g.address, old)
	g.placement.Store(next)
	if !slices.Equal(old.members, next.members) {
		g.config.Log.Info("members changed", "members", next.members)
	}
	g.refreshPeers()
	m.putAnchors(ctx, g.address, next)
}

// keepMembership follows Olric's placement and mends splits. When ctx ends, it leaves Olric.
func (g *Grid) keepMembership(ctx context.Context) {
	lastUnited := time.Now()
	for pace.Sleep(ctx, readPlacementEvery) {
		if g.member.Load() != nil && time.Since(lastUnited) > splitPatience && g.onLosingSide() {
			g.config.Log.Warn("the cluster is split; rejoining")
			g.member.Swap(nil).leave()
		}
		if g.member.Load() == nil {
			m, err := g.startMember(ctx)
			if err != nil {
				g.config.Log.Warn("cannot rejoin", "error", err)
				continue
			}
			g.member.Store(m)
			lastUnited = time.Now()
		}
		g.refreshPlacement(ctx, g.member.Load())
		if !g.onLosingSide() {
			lastUnited = time.Now()
		}
	}
	if m := g.member.Swap(nil); m != nil {
		m.leave()
	}
}

// onLosingSide reports whether this node can reach a separate Olric cluster that it should join.
//
// Gossip never looks for members that it has given up on, so a split outlasts its cause unless one
// side moves. The side with more members stays. Of two equal sides, the one whose addresses sort
// first stays. A node that moves keeps its copies.
func (g *Grid) onLosingSide() bool {
	ours := g.placement.Load().members
	for address, holdings := range g.Peers() {
		theirs := holdings.Members
		if holdings.Draining || slices.Contains(ours, address) || slices.Contains(theirs, g.address) {
			continue
		}
		if len(theirs) > len(ours) || len(theirs) == len(ours) && slices.Compare(theirs, ours) < 0 {
			return true
		}
	}
	return false
}

// Drain leaves Olric, and goes on answering until the nodes that stay hold what this one does.
func (g *Grid) Drain(ctx context.Context) error {
	g.draining.Store(true)
	g.leaveOlric()
	g.refreshPeers()
	for !g.handedOver() {
		if !pace.Sleep(ctx, pollEvery/4) {
			return fmt.Errorf("the other nodes have not taken over: %w", ctx.Err())
		}
		g.refreshPeers()
	}
	if len(g.Peers()) > 0 {
		pace.Sleep(ctx, 2*pollEvery) // lets the others poll each other, and so learn where the copies went
	}
	return nil
}
