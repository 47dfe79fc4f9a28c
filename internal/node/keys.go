package node

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	keysEvery   = time.Second
	keysTimeout = time.Second
	// unknownKeyEvery is how often unknown keys may cost Postgres a query.
	unknownKeyEvery = 100 * time.Millisecond
)

// keyring holds the live API keys. While Postgres is down it keeps the last ones, so gates go on.
type keyring struct {
	registry state.Registry
	grid     *grid.Grid
	held     atomic.Pointer[keySet]
	flight   singleflight.Group
}

// keySet is the keys as one query read them. It does not change once it is held.
type keySet struct {
	// ReadAt is when that query began, so the set has every change committed before then.
	ReadAt clock.Instant
	Keys   []state.Key
	live   map[state.KeyHash]state.Key
}

// keysReply is a node's keys. Received is its clock when it was asked, which lets the caller convert
// Set.ReadAt to its own clock.
type keysReply struct {
	Set      *keySet
	Received clock.Instant
}

func newKeyring(registry state.Registry, g *grid.Grid) *keyring {
	k := &keyring{registry: registry, grid: g}
	k.held.Store(&keySet{})
	g.Handle(rpc.MethodKeys, func(context.Context, []byte) ([]byte, error) {
		return json.Marshal(keysReply{k.held.Load(), clock.Now()})
	})
	return k
}

// refresh reads the keys from Postgres. If that fails it asks the other nodes, which may still reach
// Postgres, so that a revocation arrives all the same.
func (k *keyring) refresh(ctx context.Context) error {
	query, cancel := context.WithTimeout(ctx, keysTimeout)
	defer cancel()
	readAt := clock.Now()
	keys, err := k.registry.Keys(query)
	if err == nil {
		k.offer(&keySet{ReadAt: readAt, Keys: keys})
		return nil
	}
	for peer := range k.grid.Peers() {
		sent := clock.Now()
		theirs, err := rpc.CallJSON[keysReply](ctx, k.grid, peer, rpc.MethodKeys, struct{}{})
		if err == nil && theirs.Set != nil {
			theirs.Set.ReadAt = clock.Translate(theirs.Set.ReadAt, theirs.Received, sent)
			k.offer(theirs.Set)
		}
	}
	return err
}

// offer holds next, unless the keys that are held were read later.
func (k *keyring) offer(next *keySet) {
	next.live = map[state.KeyHash]state.Key{}
	for _, key := range next.Keys {
		if key.RevokedAt == nil {
			next.live[key.Hash] = key
		}
	}
	for {
		held := k.held.Load()
		if held.ReadAt >= next.ReadAt || k.held.CompareAndSwap(held, next) {
			return
		}
	}
}

// find returns the live key with this hash. It reads the keys again before it gives up, so that a key
// works as soon as it is made.
func (k *keyring) find(ctx context.Context, hash state.KeyHash) (state.Key, bool) {
	key, ok := k.held.Load().live[hash]
	if ok {
		return key, true
	}
	// The read that is under way may have begun before the key was made; the next one cannot have.
	asked := clock.Now()
	for tries := 0; tries < 2 && k.held.Load().ReadAt < asked; tries++ {
		_, _, _ = k.flight.Do("", func() (any, error) { // the chore reports failures
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keysTimeout)
			defer cancel()
			pace.Sleep(ctx, unknownKeyEvery-k.held.Load().ReadAt.Age())
			return nil, k.refresh(ctx)
		})
	}
	key, ok = k.held.Load().live[hash]
	return key, ok
}
