package api

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// pingTimeout is how long a readiness check waits to learn whether a source is down.
const pingTimeout = 500 * time.Millisecond

// Ready returns why this node cannot answer for every partition, or nil.
func (s *Server) Ready(ctx context.Context) error {
	return s.probe(ctx, func(r readView) error { return compute.Probe(ctx, s.config.Grid, r.fresh) })
}

// probe runs a test of the grid, unless the node takes no requests anyway.
func (s *Server) probe(ctx context.Context, test func(readView) error) error {
	if s.config.Grid.Draining() {
		return unavailable("this node is draining")
	}
	if err := s.checkSuspended(); err != nil {
		return err
	}
	return s.read(ctx, &parameters{maxStaleness: defaultMaxStaleness}, test)
}

// readyz asks less than Ready does. A load balancer drops the nodes that fail it, so a fault that all
// nodes share must not: the other sources, and provisional gates, would go down with it.
func (s *Server) readyz(c *gin.Context) error {
	ctx := c.Request.Context()
	if err := s.probe(ctx, func(r readView) error { return s.worthCalling(ctx, r.fresh) }); err != nil {
		return err
	}
	Send(c, http.StatusOK, []byte(`{"ready":true}`))
	return nil
}

// worthCalling returns why another node might answer better than this one, or why this one has nothing
// to answer from. Otherwise it returns nil.
func (s *Server) worthCalling(ctx context.Context, fresh grid.Freshness) error {
	failures := make([]error, s.config.Grid.Sources())
	shared := make([]bool, len(failures))
	var probes sync.WaitGroup
	for source := range rail.Source(len(failures)) {
		probes.Go(func() {
			failures[source] = compute.ProbeSource(ctx, s.config.Grid, source, fresh)
			shared[source] = s.failsOnEveryNode(ctx, source, failures[source])
		})
	}
	probes.Wait()

	hasData := false
	for source, err := range failures {
		if err != nil && !shared[source] {
			return err
		}
		failure, _ := errors.AsType[*grid.UnavailableError](err)
		hasData = hasData || err == nil || failure.Why == grid.Stale
	}
	if !hasData {
		return failures[0]
	}
	return nil
}

// failsOnEveryNode reports whether a failed read is the source's fault. A read tries the copies of every
// node in reach, so no other node does better, unless this one is cut off or the copies are on their way.
func (s *Server) failsOnEveryNode(ctx context.Context, source rail.Source, err error) bool {
	failure, ok := errors.AsType[*grid.UnavailableError](err)
	if !ok || !s.config.Grid.Reach().HasQuorum() {
		return false
	}
	if failure.Why == grid.Stale || failure.Fault != "" {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return s.config.Cluster.Sources[source].Pool.Ping(ctx) != nil
}
