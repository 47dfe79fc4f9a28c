package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	announceEvery = time.Second
	// announcedFor is how long a silent node stays on the list.
	announcedFor = 20 * time.Second
)

// join makes the node a member of the grid that uses its databases. It changes nothing that running
// nodes depend on until it knows that its clock agrees with theirs.
func (n *Node) join(ctx context.Context, address grid.Address) (err error) {
	if n.gridID, err = n.registry.FindGrid(ctx); err != nil {
		return err
	}
	n.self.Grid = n.gridID
	running, err := n.runningNodes(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(running, n.clockDiffers); i >= 0 {
		return fmt.Errorf("this node's railway clock says %s, and that of the running node %s says %s; "+
			"set the machine's clock right, and give the same --now as the running nodes have, or stop them all first",
			n.clock.Now().UTC().Format(time.RFC3339), running[i].Cluster, running[i].RailwayTime.UTC().Format(time.RFC3339))
	}
	seeds, err := n.refreshNodeList(ctx)
	if err != nil {
		return err
	}
	if err := n.Grid.Join(ctx, address, seeds); err != nil {
		return err
	}
	if err := n.shareSettings(ctx, running); err != nil {
		return err
	}
	return n.announce(ctx)
}

// runningNodes returns the other nodes that this one has to agree with. A node that was killed stays
// listed for a while, so one that differs counts only if it shows a sign of life.
func (n *Node) runningNodes(ctx context.Context) ([]state.Node, error) {
	before, err := n.announcedNodes(ctx)
	if err != nil {
		return nil, err
	}
	n.joinRehearsal(before)
	differs := func(other state.Node) bool {
		return n.clockDiffers(other) || !maps.Equal(other.Settings, n.self.Settings)
	}
	nodes := before
	began := time.Now()
	for {
		var alive, awaited []state.Node
		for _, node := range nodes {
			silent := slices.ContainsFunc(before, func(old state.Node) bool {
				return old.Cluster == node.Cluster && old.SeenAt.Equal(node.SeenAt)
			})
			if silent && differs(node) {
				awaited = append(awaited, node)
			} else {
				alive = append(alive, node)
			}
		}
		if len(awaited) == 0 || time.Since(began) > state.SignOfLife {
			return alive, nil
		}
		pace.Sleep(ctx, announceEvery/10) // the next read notices if ctx has ended
		if nodes, err = n.announcedNodes(ctx); err != nil {
			return nil, err
		}
	}
}

// announcedNodes returns the grid's other nodes that announced themselves lately. If none did, it
// returns the older ones: a step of Postgres's clock makes running nodes look old for a moment.
func (n *Node) announcedNodes(ctx context.Context) ([]state.Node, error) {
	all, err := n.registry.GridNodes(ctx, n.gridID)
	all = slices.DeleteFunc(all, func(node state.Node) bool { return node.Cluster == n.self.Cluster })
	if recent := recentNodes(all); len(recent) > 0 {
		return recent, err
	}
	return all, err
}

func recentNodes(nodes []state.Node) []state.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node state.Node) bool { return node.Age.Abs() > announcedFor })
}

// joinRehearsal lets a node join a rehearsal that is under way. If a running node was given the same
// --now, this node takes the time that it has reached, in place of starting again from --now.
func (n *Node) joinRehearsal(nodes []state.Node) {
	if n.config.Now.IsZero() || n.config.Clock != nil {
		return
	}
	for _, node := range recentNodes(nodes) {
		if node.RehearsalStart.Equal(n.self.RehearsalStart) {
			n.clock.follow(ClockFrom(node.RailwayTime.Add(max(node.Age, 0))))
			return
		}
	}
}

func (n *Node) clockDiffers(other state.Node) bool {
	return !clocksAgree(n.clock.Now(), other.RailwayTime.Add(other.Age))
}

// refreshNodeList reads the grid's nodes into registered and nodeList, and returns the addresses of the recent ones.
func (n *Node) refreshNodeList(ctx context.Context) (addresses []grid.Address, err error) {
	nodes, err := n.registry.GridNodes(ctx, n.gridID)
	if err != nil {
		return nil, err
	}
	n.registered.Store(&nodes)
	recent := recentNodes(nodes)
	n.nodeList.Store(&recent)
	for _, node := range recent {
		addresses = append(addresses, grid.Address(node.Cluster))
	}
	return addresses, nil
}

// announce records that this node is alive, and tells the grid of the others that are.
func (n *Node) announce(ctx context.Context) error {
	self := n.self
	self.RailwayTime = n.clock.Now()
	self.HasPeers = len(n.otherNodes()) > 0
	if err := n.registry.Announce(ctx, self); err != nil {
		return err
	}
	addresses, err := n.refreshNodeList(ctx)
	if err != nil {
		return err
	}
	// A node of the first release announces no grid. Polling it lets the log and status say that it
	// is still running.
	gridless, err := n.registry.GridNodes(ctx, "")
	for _, node := range recentNodes(gridless) {
		addresses = append(addresses, grid.Address(node.Cluster))
	}
	n.Grid.Know(addresses)
	return err
}

// startMembershipChores starts the chores that keep the node a member, with the cluster's clock and settings.
func (n *Node) startMembershipChores() {
	everySecond := func(name string, do func(context.Context) error) {
		n.repeat(pace.Chore{Name: name, Every: announceEvery, Timeout: queryTimeout, Do: do})
	}
	everySecond("announce this node", n.announce)
	everySecond("agree on the time", n.CheckClock)
	everySecond("read the cluster's settings", n.refreshSettings)
	for _, db := range n.Cluster.Sources {
		everySecond(fmt.Sprintf("claim source %d", db.Number.Ordinal()), func(ctx context.Context) error {
			err := n.registry.RenewClaim(ctx, db.Number, n.gridID)
			if errors.Is(err, state.ErrOtherGrid) && db == n.Cluster.First() {
				n.displace()
			}
			return err
		})
	}
}

// Displaced is closed if another grid has taken over the node's databases. That happens when new nodes
// start after a failover while this one cannot reach Postgres. Close the node and start it again, and it
// joins them.
func (n *Node) Displaced() <-chan struct{} { return n.displaced }
