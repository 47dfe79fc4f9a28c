package grid_test

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/demo/ports"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// echo is a method for small calls that the grid itself does not serve.
const echo = rpc.MethodNotice

var keyHash = grid.HashKey([]byte("key"))

// secret derives a cluster's keys. Those for the given purposes are a stranger's.
func secret(strange ...string) func(string) []byte {
	return func(purpose string) []byte {
		if slices.Contains(strange, purpose) {
			purpose += " of a stranger"
		}
		key := sha256.Sum256([]byte(purpose))
		return key[:]
	}
}

func freeAddress(t testing.TB) grid.Address {
	address, err := ports.FreeClusterAddress()
	require.NoError(t, err)
	return grid.Address(address)
}

func newGrid(t testing.TB, key func(string) []byte) *grid.Grid {
	g := grid.New(grid.Config{Sources: 1, Answerers: [grid.Kinds]grid.Answerer{grid.AnswerText}, Key: key, Log: slog.New(slog.DiscardHandler)})
	g.Handle(echo, func(_ context.Context, request []byte) ([]byte, error) { return request, nil })
	t.Cleanup(g.Close)
	return g
}

func addresses(grids ...*grid.Grid) (sorted []grid.Address) {
	for _, g := range grids {
		sorted = append(sorted, g.Address())
	}
	slices.Sort(sorted)
	return sorted
}

func join(t testing.TB, g *grid.Grid, seeds ...*grid.Grid) *grid.Grid {
	require.NoError(t, g.Join(t.Context(), freeAddress(t), addresses(seeds...)))
	return g
}

func start(t testing.TB, n int) (grids []*grid.Grid) {
	for range n {
		grids = append(grids, join(t, newGrid(t, secret()), grids...))
	}
	awaitUnited(t, grids...)
	return grids
}

func awaitUnited(t testing.TB, grids ...*grid.Grid) {
	t.Helper()
	testcluster.Await(t, func(t *assert.CollectT) {
		owned := 0
		for _, g := range grids {
			require.Equal(t, addresses(grids...), g.Holdings().Members)
			require.Len(t, g.Peers(), len(grids)-1)
			require.Positive(t, g.Owned().Len())
			owned += g.Owned().Len()
		}
		require.Equal(t, min(len(grids), grid.WarmCopies)*grid.Partitions, owned)
	})
}

// hold gives g the key's partition, and waits until the others have heard.
func hold(t testing.TB, g *grid.Grid, value string, others ...*grid.Grid) {
	g.Copies(0).Update(func(cs *grid.Copies) { cs[keyHash.Partition()] = grid.TextCopy("key", value) })
	testcluster.Await(t, func(t *assert.CollectT) {
		for _, other := range others {
			holdings, ok := other.Peers()[g.Address()]
			require.True(t, ok && holdings.Warm[0].Has(keyHash.Partition()))
		}
	})
}

func ask(ctx context.Context, g *grid.Grid) (string, error) {
	var r grid.Read
	r.Add(0, keyHash, 0, 0)
	err := g.Ask(ctx, &r)
	return string(r.Result(0)), err
}

func TestAnotherSecretIsRefusedOnEveryPort(t *testing.T) {
	t.Parallel()
	g := start(t, 1)[0]
	t.Run("calls", func(t *testing.T) {
		_, err := join(t, newGrid(t, secret("node calls"))).Call(t.Context(), g.Address(), echo, nil)
		assert.ErrorContains(t, err, "another cluster")
	})
	t.Run("gossip", func(t *testing.T) {
		// It has the other keys, so it gets as far as gossip.
		stranger := join(t, newGrid(t, secret("gossip")), g)
		reply, err := stranger.Call(t.Context(), g.Address(), echo, []byte("hello"))
		require.NoError(t, err)
		assert.Equal(t, "hello", string(reply))
		assert.Equal(t, addresses(stranger), stranger.Holdings().Members)
		assert.Equal(t, addresses(g), g.Holdings().Members)
	})
	t.Run("Olric", func(t *testing.T) {
		ping := func(config *tls.Config, key []byte) error {
			client := redis.NewClient(&redis.Options{
				Addr: string(g.Address()), Password: hex.EncodeToString(key), Protocol: 2, TLSConfig: config, MaxRetries: -1,
			})
			defer client.Close()
			return client.Ping(t.Context()).Err()
		}
		assert.ErrorContains(t, ping(g.TLS(), nil), "NOAUTH")
		assert.ErrorContains(t, ping(g.TLS(), secret("olric password")("olric password")), "WRONGPASS")
		assert.NoError(t, ping(g.TLS(), secret()("olric password")))
		stranger := join(t, newGrid(t, secret("node calls"))).TLS().Clone()
		stranger.VerifyConnection = nil // the refusal must be the server's
		assert.Error(t, ping(stranger, secret()("olric password")))
	})
}

func TestAServerRefusesACallerThatTrustsIt(t *testing.T) {
	t.Parallel()
	g := start(t, 1)[0]
	stranger := join(t, newGrid(t, secret("node calls")))
	stranger.TrustAnyServer()
	_, err := stranger.Call(t.Context(), g.Address(), echo, nil)
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "another cluster", "the refusal must be the server's")
}

func TestReadsHedgePastAFrozenPeer(t *testing.T) {
	t.Parallel()
	grids := start(t, 3)
	asker, holders := grids[0], grids[1:]
	for _, g := range holders {
		hold(t, g, string(g.Address()), asker)
	}
	for i, frozen := range holders {
		// Reads choose among trusted holders at random, so both must be trusted first.
		seen := map[string]bool{}
		testcluster.Await(t, func(t *assert.CollectT) {
			value, err := ask(context.Background(), asker)
			require.NoError(t, err)
			seen[value] = true
			require.Len(t, seen, 2)
		})
		frozen.Copies(0).Update(func(*grid.Copies) { // it takes calls and answers none
			const reads = 50
			before, _ := asker.Calls()
			for range reads {
				value, err := ask(t.Context(), asker)
				require.NoError(t, err)
				require.EqualValues(t, holders[1-i].Address(), value)
			}
			after, _ := asker.Calls()
			assert.Greater(t, after-before, uint64(reads), "the frozen peer was tried")
			assert.Less(t, after-before, uint64(reads+reads/5), "and then avoided")
		})
	}

	holders[0].Close()
	holders[1].Copies(0).Update(func(*grid.Copies) {
		_, err := ask(t.Context(), asker)
		assert.ErrorAs(t, err, new(*grid.UnavailableError))
	})
}

func TestADamagedTransferIsRefused(t *testing.T) {
	t.Parallel()
	original := grid.TextCopy("key", "value")
	whole, err := original.AppendBinary(nil)
	require.NoError(t, err)
	var sending atomic.Pointer[[]byte]
	damaging := newGrid(t, secret())
	damaging.Handle(rpc.MethodCopy, func(context.Context, []byte) ([]byte, error) { return *sending.Load(), nil })
	g := join(t, newGrid(t, secret()), join(t, damaging))
	hold(t, damaging, "value", g)
	fetch := func(b []byte) (grid.Copy, error) {
		sending.Store(&b)
		return g.FetchCopy(t.Context(), 0, keyHash.Partition(), grid.EmptyCopy)
	}
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{flipped, whole[:i]} {
			c, err := fetch(damaged)
			require.ErrorIs(t, err, grid.ErrTransfer)
			require.False(t, c.Present())
		}
	}

	hold(t, join(t, newGrid(t, secret()), g), "value", g)
	for range 20 { // holders are tried in random order
		c, err := fetch(whole[1:])
		require.NoError(t, err)
		require.Equal(t, original.Position, c.Position)
		require.Equal(t, original.Entries[0], c.Entries[0])
	}
}

func TestOlricFindsAnEntryOnItsOwner(t *testing.T) {
	t.Parallel()
	grids := start(t, 3)
	for _, g := range grids {
		if g.Owned().Has(keyHash.Partition()) {
			hold(t, g, "value")
		}
	}
	testcluster.Await(t, func(t *assert.CollectT) {
		for _, g := range grids {
			value, err := g.Get(context.Background(), "key")
			require.NoError(t, err)
			require.Equal(t, "value", string(value))
		}
	})
}

func TestSeparateClustersUnite(t *testing.T) {
	t.Parallel()
	grids := slices.Concat(start(t, 1), start(t, 2))
	hold(t, grids[0], "value")
	for _, g := range grids {
		g.Know(addresses(grids...))
	}
	awaitUnited(t, grids...)
	value, err := ask(t.Context(), grids[1])
	require.NoError(t, err)
	assert.Equal(t, "value", value, "the node that moved keeps its copies")
}

func TestDrainHandsOverToANodeThatCameLater(t *testing.T) {
	t.Parallel()
	grids := start(t, 2)
	leaving, staying := grids[0], grids[1]
	hold(t, leaving, "value")
	ctx, cancel := context.WithTimeout(t.Context(), testcluster.Patience)
	defer cancel()
	drained := make(chan error, 1)
	go func() { drained <- leaving.Drain(ctx) }()
	testcluster.Await(t, func(t *assert.CollectT) { require.Equal(t, addresses(staying), staying.Holdings().Members) })

	newcomer := join(t, newGrid(t, secret()), staying)
	testcluster.Await(t, func(t *assert.CollectT) { require.Contains(t, leaving.Peers(), newcomer.Address()) })
	hold(t, newcomer, "value", leaving)
	require.Empty(t, drained, "one copy is not enough")
	hold(t, staying, "value")
	require.NoError(t, <-drained)
}

func TestAnOldCopyDoesNotStandInForACurrentOne(t *testing.T) {
	t.Parallel()
	grids, p := start(t, 3), keyHash.Partition()
	former := grids[slices.IndexFunc(grids, func(g *grid.Grid) bool { return !g.Owned().Has(p) })]
	owners := slices.DeleteFunc(slices.Clone(grids), func(g *grid.Grid) bool { return g == former })
	now := rail.Position{Time: time.Hour.Microseconds()}
	catchUp := func(g *grid.Grid) {
		g.Copies(0).Update(func(cs *grid.Copies) { cs[p].Position = now })
		testcluster.Await(t, func(t *assert.CollectT) {
			require.True(t, g == former || slices.Contains(former.Peers()[g.Address()].Oldest, now))
		})
	}
	hold(t, former, "value")
	hold(t, owners[0], "value", former)
	hold(t, owners[1], "value", former)
	catchUp(former)
	catchUp(owners[0])

	assert.False(t, former.Surplus(0).Has(p))
	for range 20 {
		c, err := former.FetchCopy(t.Context(), 0, p, grid.EmptyCopy)
		require.NoError(t, err)
		require.Equal(t, now, c.Position)
	}
	catchUp(owners[1])
	testcluster.Await(t, func(t *assert.CollectT) { require.True(t, former.Surplus(0).Has(p)) })

	hold(t, owners[1], "value")
	testcluster.Await(t, func(t *assert.CollectT) { require.False(t, former.Surplus(0).Has(p)) })
	over, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorContains(t, former.Drain(over), "have not taken over")
}

func TestAllNodesDrainAtOnce(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), testcluster.Patience)
	defer cancel()
	var all sync.WaitGroup
	for _, g := range start(t, 3) {
		hold(t, g, "value")
		all.Go(func() { assert.NoError(t, g.Drain(ctx)) })
	}
	all.Wait()
}

func TestJoinNamesAPortThatIsTaken(t *testing.T) {
	t.Parallel()
	for offset := range 3 {
		address := freeAddress(t)
		at, err := net.ResolveTCPAddr("tcp", string(address))
		require.NoError(t, err)
		at.Port += offset
		taken, err := net.ListenTCP("tcp", at)
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		err = newGrid(t, secret()).Join(ctx, address, nil)
		cancel()
		taken.Close()
		assert.ErrorContains(t, err, at.String())
		assert.ErrorContains(t, err, "its own cluster address")
	}
}
