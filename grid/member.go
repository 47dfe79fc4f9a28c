package grid

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log"
	"net/netip"
	"slices"
	"sync/atomic"
	"syscall"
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

// joinTimeout lets gossip notice a coordinator that has just died, and the next one take over.
const joinTimeout = 15 * time.Second

func portOf(a Address, ports uint16) string {
	at, err := netip.ParseAddrPort(string(a))
	if err != nil {
		return string(a) // the dialler reports it
	}
	return netip.AddrPortFrom(at.Addr(), at.Port()+ports).String()
}

// member is one life of this node in Olric. A node that rejoins starts another and keeps its copies.
type member struct {
	db       *olric.Olric
	gossip   *gossipTransport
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

func (g *Grid) olricConfig(m *member) *config.Config {
	at := netip.MustParseAddrPort(string(g.address))
	c := config.New("local")
	c.BindAddr, c.BindPort = at.Addr().String(), int(at.Port())
	c.PartitionCount, c.ReplicaCount, c.ReplicationMode = Partitions, WarmCopies, config.AsyncReplicationMode
	c.LoadFactor = 1.1
	c.Authentication.Password = hex.EncodeToString(g.config.Key("olric password"))
	c.Logger, c.LogOutput = log.New(io.Discard, "", 0), io.Discard
	c.DMaps.Engine = &config.Engine{Implementation: &engine{grid: g, anchored: &m.anchored}}
	c.DMaps.NumEvictionWorkers = 1
	// Each routing table waits for the last to reach every member, so one that is dead or not yet
	// bootstrapped must fail fast. Dials stop being retried once a pool's worth have failed.
	c.Client.DialTimeout, c.Client.ReadTimeout, c.Client.WriteTimeout = time.Second, time.Second, time.Second
	c.Client.MaxRetries, c.Client.MinRetryBackoff, c.Client.MaxRetryBackoff = 1, time.Microsecond, time.Microsecond
	c.Client.PoolSize, c.Client.Dialer = 2, g.dialMember
	c.RoutingTablePushInterval, c.BootstrapTimeout = 2*time.Second, time.Microsecond
	c.MaxJoinAttempts, c.JoinRetryInterval, c.LeaveTimeout = 1, time.Millisecond, time.Second
	// Olric tries its seeds in turn, and waits for each that is silent.
	for seed, h := range g.Peers() {
		if !h.Draining {
			c.Peers = append(c.Peers, portOf(seed, gossipPort))
		}
	}
	gossip := c.MemberlistConfig
	gossip.BindAddr, gossip.BindPort = c.BindAddr, c.BindPort+gossipPort
	gossip.AdvertiseAddr, gossip.AdvertisePort = gossip.BindAddr, gossip.BindPort
	gossip.SecretKey = g.gossipKey()
	gossip.ProbeTimeout = 500 * time.Millisecond // a busy node is not a dead one
	// A node that was frozen learns only from a full exchange that the others took it for dead.
	gossip.PushPullInterval, gossip.RetransmitMult = 2*time.Second, 4
	return c
}

// gossipKey depends on the protocol version. Gossip's UDP packets do not pass through TLS, and must
// not make a member of a node that cannot be called.
func (g *Grid) gossipKey() []byte {
	key := sha256.Sum256(fmt.Appendf(nil, "%x version %d", g.config.Key("gossip"), g.version))
	return key[:]
}

func portTaken(err error) error {
	return fmt.Errorf("%w; give each node its own cluster address, with ports at least five apart", err)
}

// errUnsettled is a failed join that is worth another try, as when a member dies during it.
var errUnsettled = errors.New("the cluster's members are changing")

// prepare makes a member's Olric, with the cluster's TLS on both of its TCP ports.
func (g *Grid) prepare(m *member, c *config.Config) (err error) {
	if m.db, err = olric.New(c); err != nil {
		return err
	}
	if err := secureOlricPort(m.db, g.credentials.Authenticate); err != nil {
		return err
	}
	if m.gossip, err = g.listenForGossip(c.MemberlistConfig, c.Logger); err != nil {
		return portTaken(err)
	}
	c.MemberlistConfig.Transport = m.gossip
	return nil
}

// join starts an Olric member among the peers that answer, and returns once it has a routing table.
func (g *Grid) join(ctx context.Context) (*member, error) {
	g.greet()
	m := &member{}
	c := g.olricConfig(m)
	err := g.prepare(m, c)
	if err != nil {
		return nil, err
	}
	// Shutting down a member that is still starting would leave its gossip running, so a caller that
	// gives up still waits.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), joinTimeout)
	defer cancel()
	stopped := make(chan error, 1)
	go func() { stopped <- m.db.Start() }()
	// Olric's Started callback waits on counters that all members of a process share. A member
	// answers a ping only once it is bootstrapped.
	probe := redis.NewClient(&redis.Options{
		Addr: string(g.address), Password: c.Authentication.Password, Protocol: 2, DisableIdentity: true,
		MaxRetries: -1, DialerRetries: 1, ReadTimeout: time.Second, TLSConfig: g.credentials.TLSConfig(),
	})
	defer probe.Close()
	for joined := false; err == nil && !joined; {
		select {
		case cause := <-stopped:
			err = fmt.Errorf("%w: %w", errUnsettled, cause)
			if errors.Is(cause, syscall.EADDRINUSE) {
				err = portTaken(cause)
			}
		case <-ctx.Done():
			err = fmt.Errorf("%w: the coordinator sent no routing table", errUnsettled)
		case <-time.After(10 * time.Millisecond):
			joined = probe.Ping(ctx).Err() == nil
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
	_ = m.db.Shutdown(ctx)  // the others notice a member that fails to say goodbye
	_ = m.gossip.Shutdown() // Olric closes it only if it got as far as gossiping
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
