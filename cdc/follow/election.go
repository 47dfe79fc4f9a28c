package follow

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/upstream"
	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	// vacancyPoll is how often a node looks whether a database has lost its follower.
	vacancyPoll = 200 * time.Millisecond
	// yieldFor is how long a node with its share of the databases leaves a vacancy to the others. It is
	// time enough for them to read a new mapping and to see the vacancy.
	yieldFor = 3 * vacancyPoll
	// resignEvery keeps a database from being passed back and forth when no other node can reach it.
	resignEvery = time.Minute
)

// errResigned ends a term so that a node with less to do can take the database.
var errResigned = errors.New("another node has fewer databases to follow")

// compete follows a database whenever this node can get its lease, until ctx ends.
func (s *Service) compete(ctx context.Context, database mapping.Database) {
	log := s.config.Log.With("followed", database.Name)
	failures := pace.FailureLog{Log: log}
	var led bool
	// The pause after a term lets another node try, which may be able to reach a database that this one cannot.
	for alive := true; alive; alive = pace.Sleep(ctx, vacancyPoll) {
		t := &term{service: s, database: s.upstreamOf(database), log: log}
		err := s.serveTerm(ctx, t)
		led = led || t.lease != nil
		if t.proved.Load() {
			failures.Note(ctx, "", nil)
		}
		if !errors.Is(err, errResigned) {
			failures.Note(ctx, "the follower will try again", err)
		}
	}
	if led && errors.Is(context.Cause(ctx), errUnfollowed) {
		dropping := context.WithoutCancel(ctx)
		failures.Note(dropping, "cannot drop the replication slot; run `seatgrid follow stop` or `set` again", dropSlot(dropping, s.upstreamOf(database)))
	}
}

// serveTerm waits for the lease, and follows the database until that fails. It always returns an error.
func (s *Service) serveTerm(ctx context.Context, t *term) error {
	candidate, err := mirror.Mirror{Cluster: s.config.Cluster, Database: t.database.Name}.Compete(ctx)
	if err != nil {
		return err
	}
	defer candidate.Close()
	t.lease, err = s.awaitLease(ctx, candidate, t.database.Name)
	if err != nil {
		return err
	}
	defer s.stopLeading(t.database.Name)
	defer t.lease.Close()
	return t.serve(ctx)
}

// awaitLease spreads the databases over the nodes: one that has its share is slower to take another.
func (s *Service) awaitLease(ctx context.Context, candidate *mirror.Candidate, name string) (*mirror.Lease, error) {
	lastTaken := time.Now()
	for {
		vacant, err := candidate.Vacant(ctx)
		if err != nil {
			return nil, err
		}
		if !vacant {
			lastTaken = time.Now()
		} else if s.startLeading(name, time.Since(lastTaken) > yieldFor) {
			lease, err := candidate.TryLease(ctx)
			if lease != nil {
				return lease, nil
			}
			s.stopLeading(name)
			if err != nil {
				return nil, err
			}
		}
		if !pace.Sleep(ctx, vacancyPoll) {
			return nil, context.Cause(ctx)
		}
	}
}

// share is the most databases that a node follows when they are spread evenly.
func (s *Service) share() int {
	nodes := max(s.config.Nodes(), 1)
	return (len(s.mapping.Load().Databases) + nodes - 1) / nodes
}

// startLeading counts a database as this node's, unless the node has its share and others may still take it.
func (s *Service) startLeading(name string, nobodyElse bool) bool {
	share := s.share()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.leading) >= share && !nobodyElse {
		return false
	}
	s.leading = append(s.leading, name)
	return true
}

func (s *Service) stopLeading(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.leading, name)
	s.leading = slices.Delete(s.leading, i, i+1)
}

// shouldResign reports whether the caller should give its database up, as it should after a node has joined.
func (s *Service) shouldResign() bool {
	share := s.share()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.leading) <= share || time.Since(s.resigned) < resignEvery {
		return false
	}
	s.resigned = time.Now()
	return true
}

// dropSlot covers a slot that the follower made just after `follow stop` had looked for it.
func dropSlot(ctx context.Context, database upstream.Database) error {
	ctx, cancel := context.WithTimeout(ctx, upstream.QueryTimeout)
	defer cancel()
	conn, err := database.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Hangup()
	if err := conn.EndOtherSessions(ctx); err != nil {
		return err
	}
	return conn.DropSlot(ctx)
}
