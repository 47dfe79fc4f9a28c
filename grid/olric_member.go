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

// joinTimeout lets gossip notice a coordinator that has just died, and the next one take over.
const joinTimeout = 15 * time.Second

// member is this node's Olric, from joining to leaving. A node that rejoins starts another and keeps its copies.
type member struct {
	db     *olric.Olric
	gossip *gossipTransport
	client *olric.EmbeddedClient
	dmap   olric.DMap
	// anchored says which partitions have a primary fragment here. See anchorKeys.
	anchored [Partitions]atomic.Bool
}

// placement is Olric's routing table, as last read. It is immutable.
type placement struct {
	members []Address             // sorted
	owners  [Partitions][]Address // the primary first
	owned   PartitionSet          // the partitions that have this node among their owners
}

func (g *Grid) olricConfig(m *member) *config.Config {
	at := netip.MustParseAddrPort(string(g.address))
	c := config.New("local")
	c.BindAddr = at.Addr().String()
	c.BindPort = int(at.Port())
	c.Authentication.Password = hex.EncodeToString(g.config.Key("olric password"))
	c.Logger = log.New(io.Discard, "", 0)
	c.LogOutput = io.Discard

	c.PartitionCount = Partitions
	c.ReplicaCount = WarmCopies
	c.ReplicationMode = config.AsyncReplicationMode
	c.LoadFactor = 1.1 // no node is primary for over 10% more than its share
	c.DMaps.Engine = &config.Engine{Implementation: &engine{grid: g, anchored: &m.anchored}}
	c.DMaps.NumEvictionWorkers = 1

	// Each routing table waits for the last to reach every member, so a call to one that is dead or
	// not yet bootstrapped must fail fast. Dials stop being retried once a pool's worth have failed.
	c.Client.Dialer = g.dialMember
	c.Client.DialTimeout = time.Second
	c.Client.ReadTimeout = time.Second
	c.Client.WriteTimeout = time.Second
	c.Client.MaxRetries = 1
	c.Client.MinRetryBackoff = time.Microsecond
	c.Client.MaxRetryBackoff = time.Microsecond
	c.Client.PoolSize = 2
	c.BootstrapTimeout = time.Microsecond
	c.RoutingTablePushInterval = 2 * time.Second

	// Olric tries its seeds in turn and waits for each that is silent, so it gets only those that answer.
	for seed, h := range g.Peers() {
		if !h.Draining {
			c.Peers = append(c.Peers, portOf(seed, gossipPort))
		}
	}
	c.MaxJoinAttempts = 1
	c.JoinRetryInterval = time.Millisecond
	c.LeaveTimeout = time.Second

	gossip := c.MemberlistConfig
	gossip.BindAddr, gossip.BindPort = c.BindAddr, c.BindPort+gossipPort
	gossip.AdvertiseAddr, gossip.AdvertisePort = gossip.BindAddr, gossip.BindPort
	gossip.SecretKey = g.gossipKey()
	gossip.ProbeTimeout = 500 * time.Millisecond // so that a busy node is not taken for dead
	// A node that was frozen learns only from a full exchange that the others took it for dead.
	gossip.PushPullInterval = 2 * time.Second
	gossip.RetransmitMult = 4
	return c
}

// gossipKey depends on the protocol version. Gossip's UDP packets do not pass through TLS, and must
// not make a member of a node that cannot be called.
func (g *Grid) gossipKey() []byte {
	key := sha256.Sum256(fmt.Appendf(nil, "%x version %d", g.config.Key("gossip"), g.version))
	return key[:]
}

// errUnsettled is a failed join that is worth another try, as when a member dies during it.
var errUnsettled = errors.New("the cluster's members are changing")

// prepareMember makes a member's Olric, with the cluster's TLS on both of its TCP ports.
func (g *Grid) prepareMember(m *member, c *config.Config) (err error) {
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

// startMember starts an Olric member among the peers that answer, and returns once it has a routing table.
func (g *Grid) startMember(ctx context.Context) (*member, error) {
	g.awaitFirstPolls()
	m := &member{}
	c := g.olricConfig(m)
	if err := g.prepareMember(m, c); err != nil {
		return nil, err
	}
	// Shutting down a member that is still starting would leave its gossip running, so a caller that
	// gives up still waits.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), joinTimeout)
	defer cancel()
	stopped := make(chan error, 1)
	go func() { stopped <- m.db.Start() }()

	err := g.awaitBootstrap(ctx, c.Authentication.Password, stopped)
	if err == nil {
		m.client = m.db.NewEmbeddedClient()
		m.dmap, err = m.client.NewDMap(DMap)
	}
	if err != nil {
		m.leave()
		return nil, fmt.Errorf("join the cluster as %s: %w", g.address, err)
	}
	return m, nil
}

// awaitBootstrap pings this node's Olric port, which answers only once the member has a routing
// table. Olric's Started callback cannot tell, because it waits on counters that all members of a
// process share.
func (g *Grid) awaitBootstrap(ctx context.Context, password string, stopped <-chan error) error {
	probe := redis.NewClient(&redis.Options{
		Addr: string(g.address), Password: password, Protocol: 2, DisableIdentity: true,
		MaxRetries: -1, DialerRetries: 1, ReadTimeout: time.Second, TLSConfig: g.credentials.TLSConfig(),
	})
	defer probe.Close()
	for {
		select {
		case cause := <-stopped:
			if errors.Is(cause, syscall.EADDRINUSE) {
				return portTaken(cause)
			}
			return fmt.Errorf("%w: %w", errUnsettled, cause)
		case <-ctx.Done():
			return fmt.Errorf("%w: the coordinator sent no routing table", errUnsettled)
		case <-time.After(10 * time.Millisecond):
			if probe.Ping(ctx).Err() == nil {
				return nil
			}
		}
	}
}

func (m *member) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = m.db.Shutdown(ctx)  // if this fails, the others notice through gossip
	_ = m.gossip.Shutdown() // Olric closes it only if it got as far as gossiping
}

// readPlacement reads the members and the routing table. The table comes from Olric's coordinator,
// which is its oldest member. While that does not answer, the old owners stand.
func (m *member) readPlacement(ctx context.Context, self Address, old *placement) *placement {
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
		next.owners[p] = slices.Compact(owners)
		if slices.Contains(next.owners[p], self) {
			next.owned.Add(p)
		}
	}
	return next
}

// putAnchors has Olric create the fragments of the partitions whose primary this node has become.
// See anchorKeys.
func (m *member) putAnchors(ctx context.Context, self Address, placement *placement) {
	for p, owners := range placement.owners {
		isPrimary := len(owners) > 0 && owners[0] == self
		if !isPrimary || m.anchored[p].Load() {
			continue
		}
		if m.dmap.Put(ctx, anchorKeys()[p], 1) != nil {
			return // the next refresh tries again
		}
	}
}
