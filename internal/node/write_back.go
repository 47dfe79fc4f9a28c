package node

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/writeback"
	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/source"
)

// hasFollowedTickets reports whether the node's copies know of a followed database. It costs no query.
func (n *Node) hasFollowedTickets() bool {
	return slices.ContainsFunc(n.Cluster.Sources, func(db *source.DB) bool { return n.Grid.Copies(db.Number).Followed() != nil })
}

// writeBackChore delivers gate marks to the railway's databases.
func (n *Node) writeBackChore() pace.Chore {
	var (
		sender   = writeback.Sender{Store: followed.NewStore(n.Cluster)}
		current  *mapping.Mapping
		revision int64
	)
	deliver := func(ctx context.Context) error {
		if !n.hasFollowedTickets() {
			return nil
		}
		stored, err := n.registry.Mapping(ctx)
		if err != nil || stored.Text == nil {
			return err
		}
		if stored.Revision != revision {
			if current, err = mapping.Parse(stored.Name, stored.Text); err != nil {
				return err
			}
			revision = stored.Revision
		}
		return sender.Drain(ctx, current)
	}
	return pace.Chore{Name: "write gate marks back", Every: 250 * time.Millisecond, Timeout: time.Minute, Do: deliver}
}

// writeBackStatus returns each followed database's backlog of gate marks.
func (n *Node) writeBackStatus(ctx context.Context) (statuses []wire.WriteBackStatus) {
	if !n.hasFollowedTickets() {
		return nil
	}
	backlogs, _ := followed.NewStore(n.Cluster).Backlogs(ctx) // the source's own status says that it does not answer
	for _, database := range slices.Sorted(maps.Keys(backlogs)) {
		backlog := backlogs[database]
		statuses = append(statuses, wire.WriteBackStatus{
			Database: database, Pending: backlog.Marks, OldestSeconds: backlog.Oldest.Round(time.Millisecond).Seconds(), Fault: backlog.Failure,
		})
	}
	return statuses
}

var (
	writeBackPending = prometheus.NewDesc("seatgrid_write_back_pending",
		"Gate marks that have yet to reach the railway's database.", []string{"database"}, nil)
	writeBackOldest = prometheus.NewDesc("seatgrid_write_back_oldest_seconds",
		"Age of the oldest gate mark that has yet to reach the railway's database.", []string{"database"}, nil)
)

func collectWriteBack(out chan<- prometheus.Metric, statuses []wire.WriteBackStatus) {
	for _, s := range statuses {
		out <- prometheus.MustNewConstMetric(writeBackPending, prometheus.GaugeValue, float64(s.Pending), s.Database)
		out <- prometheus.MustNewConstMetric(writeBackOldest, prometheus.GaugeValue, s.OldestSeconds, s.Database)
	}
}
