package node

import (
	"context"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/internal/pace"
)

// taskGroup is a set of goroutines that stop together. The zero value is ready to use. Its methods are
// for one goroutine at a time.
type taskGroup struct {
	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
}

func (g *taskGroup) start(task func(context.Context)) {
	if g.ctx == nil {
		g.ctx, g.cancel = context.WithCancel(context.Background())
	}
	g.tasks.Go(func() { task(g.ctx) })
}

// stop cancels the tasks and waits for them. It may be called again.
func (g *taskGroup) stop() {
	if g.cancel != nil {
		g.cancel()
	}
	g.tasks.Wait()
}

// startChores starts the node's background work, apart from selling and HTTP.
func (n *Node) startChores() {
	n.startMembershipChores()
	n.repeat(pace.Chore{Name: "compare the clocks", Every: time.Second, Timeout: queryTimeout, Do: n.correctTimeOfDay})
	n.repeat(pace.Chore{Name: "load the timetable", Every: 500 * time.Millisecond, Timeout: 30 * time.Second, Do: n.refreshCatalog})
	n.repeatIn(&n.clusterTasks, pace.Chore{Name: "open new days", Every: 2 * time.Second, Timeout: 10 * time.Minute, Do: n.openNewDays})
	n.repeat(n.forgottenSlotsChore())
	n.startFollowing()
	n.startProvisionalGates()
	n.repeatIn(&n.clusterTasks, n.writeBackChore())
	for _, r := range n.Replicas {
		n.localTasks.start(r.Keep)
		n.clusterTasks.start(r.Listener.Run)
		verifier := &periodicVerify{node: n, replica: r}
		n.repeatIn(&n.clusterTasks, pace.Chore{
			Name: "check the source in the background", Every: min(time.Minute, n.config.VerifyEvery/4), Timeout: time.Hour, Do: verifier.tick,
		})
	}
}

// openNewDays moves the sale window on. That cannot be undone, so it waits for a confirmed clock.
func (n *Node) openNewDays(ctx context.Context) error {
	if err := n.reinstateTimetable(ctx); err != nil {
		return err
	}
	catalog := n.catalog.Load()
	if catalog == nil || !n.clockConfirmed() {
		return nil
	}
	return n.importer.Roll(ctx, catalog, n.clock.Now())
}
