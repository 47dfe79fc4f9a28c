package grid

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/olric-data/olric"
	"github.com/olric-data/olric/config"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// Olric's own client would print every failed dial to stderr.
func init() { logging.Disable() }

// A node's ports, as offsets from the one in its address, which is Olric's.
const (
	gossipPort = 1
	callPort   = 2
)

func (a Address) offset(ports uint16) string {
	at, err := netip.ParseAddrPort(string(a))
	if err != nil {
		return string(a) // the dialler reports it
	}
	return netip.AddrPortFrom(at.Addr(), at.Port()+ports).String()
}

// member is one life of this node in Olric. A node that rejoins starts another and keeps its copies.
type member struct {
	db       *olric.Olric
	client   *olric.EmbeddedClient
	dmap     olric.DMap
	anchored [Partitions]atomic.Bool
}

// placement is Olric's routing table, as last read. It is immutable.
type placement struct {
	members []Address
	owners  [Partitions][]Address // the primary first
	owned   PartitionSet
}

func (g *Grid) olricConfig(seeds []Address, m *member) *config.Config {
	at := netip.MustParseAddrPort(string(g.address))
	c := config.New("local")
	c.BindAddr, c.BindPort = at.Addr().String(), int(at.Port())
	c.PartitionCount, c.ReplicaCount, c.ReplicationMode = Partitions, WarmCopies, config.AsyncReplicationMode
	c.LoadFactor = 1.1
	c.Authentication.Password = hex.EncodeToString(g.config.Key("olric password"))
	c.Logger, c.LogOutput = log.New(io.Discard, "", 0), io.Discard
	c.DMaps.Engine = &config.Engine{Implementation: &engine{grid: g, anchored: &m.anchored}}
	c.DMaps.NumEvictionWorkers = 1
	// The coordinator calls each owner of each partition in turn, so a dead one must fail fast.
	c.Client.DialTimeout, c.Client.ReadTimeout, c.Client.WriteTimeout = time.Second, time.Second, time.Second
	c.Client.MaxRetries, c.Client.Dialer = 1, nil
	c.RoutingTablePushInterval, c.BootstrapTimeout = 5*time.Second, time.Second
	c.MaxJoinAttempts, c.JoinRetryInterval, c.LeaveTimeout = 1, time.Millisecond, time.Second
	for _, seed := range seeds {
		if seed != g.address {
			c.Peers = append(c.Peers, seed.offset(gossipPort))
		}
	}
	gossip := c.MemberlistConfig
	gossip.BindAddr, gossip.BindPort = c.BindAddr, c.BindPort+gossipPort
	gossip.AdvertiseAddr, gossip.AdvertisePort = gossip.BindAddr, gossip.BindPort
	gossip.SecretKey = g.config.Key("gossip")
	gossip.ProbeTimeout = 500 * time.Millisecond // a busy node is not a dead one
	return c
}

// join starts an Olric member, and returns once it has a routing table.
func (g *Grid) join(ctx context.Context, seeds []Address) (*member, error) {
	m := &member{}
	c := g.olricConfig(seeds, m)
	var err error
	if m.db, err = olric.New(c); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, errors.New("the cluster's coordinator sent no routing table"))
	defer cancel()
	stopped := make(chan error, 1)
	go func() { stopped <- m.db.Start() }()
	// Olric's Started callback waits on counters that all members of a process share. A member
	// answers a ping only once it is bootstrapped.
	probe := redis.NewClient(&redis.Options{
		Addr: string(g.address), Password: c.Authentication.Password, Protocol: 2, DisableIdentity: true, MaxRetries: -1,
	})
	defer probe.Close()
	for err == nil && probe.Ping(ctx).Err() != nil {
		select {
		case err = <-stopped:
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-time.After(5 * time.Millisecond):
		}
	}
	if m.client = m.db.NewEmbeddedClient(); err == nil {
		m.dmap, err = m.client.NewDMap(DMap)
	}
	if err != nil {
		m.leave()
		return nil, fmt.Errorf("join the cluster as %s: %w", g.address, err)
	}
	return m, nil
}

func (m *member) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = m.db.Shutdown(ctx) // the others notice a member that fails to say goodbye
}

// place reads the members and the routing table. The latter comes from the coordinator, so while
// that is silent the old owners stand.
func (m *member) place(ctx context.Context, self Address, old *placement) *placement {
	next := &placement{owners: old.owners, owned: old.owned}
	members, _ := m.client.Members(ctx) // local, and never fails
	for _, member := range members {
		next.members = append(next.members, Address(member.Name))
	}
	slices.Sort(next.members)
	table, err := m.client.RoutingTable(ctx)
	if err != nil || len(table) != Partitions {
		return next
	}
	next.owned = PartitionSet{}
	for p := range Partition(Partitions) {
		var owners []Address
		// Earlier names in each list are former owners.
		for _, names := range [][]string{table[uint64(p)].PrimaryOwners, table[uint64(p)].ReplicaOwners} {
			if len(names) > 0 {
				owners = append(owners, Address(names[len(names)-1]))
			}
		}
		if next.owners[p] = slices.Compact(owners); slices.Contains(owners, self) {
			next.owned.Add(p)
		}
	}
	return next
}

// anchor makes the fragments of the partitions whose primary this node has become.
func (m *member) anchor(ctx context.Context, self Address, placement *placement) {
	for p, owners := range placement.owners {
		if len(owners) > 0 && owners[0] == self && !m.anchored[p].Load() && m.dmap.Put(ctx, anchorKeys()[p], 1) != nil {
			return // the next round tries again
		}
	}
}
