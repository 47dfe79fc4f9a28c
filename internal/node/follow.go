package node

import (
	"context"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/cdc/follow"
	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/pace"
)

func (n *Node) newFollower() *follow.Service {
	return follow.New(follow.Config{
		Cluster:        n.Cluster,
		Node:           n.self.Cluster,
		Nodes:          func() int { return countNotDraining(n.holdings()) },
		Catalog:        n.catalog.Load,
		RefreshCatalog: n.refreshCatalog,
		Log:            n.config.Log,
	})
}

// startFollowing follows the railway's own databases, whenever a mapping is stored.
func (n *Node) startFollowing() {
	n.clusterTasks.start(n.Follower.Run)
	verified := map[string]time.Time{}
	n.repeatIn(&n.clusterTasks, pace.Chore{
		Name: "check the followed databases in the background", Every: min(time.Minute, n.config.VerifyEvery/4), Timeout: time.Hour,
		Do: func(ctx context.Context) error { return n.verifyFollowedIfDue(ctx, verified) },
	})
}

// verifyFollowedIfDue verifies and repairs each database that this node follows, at the interval of --verify-every.
// That finds what no stream shows, such as a change to a table that the mapping reads and does not watch.
// verified has the time of each database's last turn.
func (n *Node) verifyFollowedIfDue(ctx context.Context, verified map[string]time.Time) error {
	for _, name := range n.Follower.Leading() {
		if verified[name].IsZero() {
			verified[name] = time.Now()
		}
		if time.Since(verified[name]) < n.settings.Load().config.VerifyEvery {
			continue
		}
		err := n.verifyFollowed(ctx, func(database string) bool { return database == name }, true, &wire.Audit{})
		verified[name] = time.Now()
		if err != nil {
			return err
		}
	}
	return nil
}

// verifyFollowed compares the sources with the railway's own tables. The metrics count it under the first source.
func (n *Node) verifyFollowed(ctx context.Context, only func(database string) bool, repair bool, report *wire.Audit) error {
	differences, err := n.Follower.Verify(ctx, only, repair)
	n.verifyMetrics.note(0, len(differences), err != nil && ctx.Err() == nil)
	report.Add(len(differences))
	for _, d := range differences[:min(len(differences), wire.MaxDifferences)] {
		report.Add(0, n.describeDifference(d))
	}
	if len(differences) > 0 {
		n.config.Log.Error("followed tickets differed from the railway's tables",
			"differences", len(differences), "mended", repair && err == nil, "first", differences[0].String())
	}
	return err
}

func (n *Node) describeDifference(d follow.Difference) wire.Difference {
	described := wire.Difference{Source: d.Row.Source.Ordinal(), What: d.String()}
	if d.Row.Kind != mirror.Placed {
		return described
	}
	run := d.Row.Place.Run
	described.Partition = int(compute.Hash(run).Partition())
	described.ServiceDate = run.Date().String()
	if trip, known := n.catalog.Load().Timetable.Run(run); known {
		described.TripID = trip.ID
	}
	return described
}
