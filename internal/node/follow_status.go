package node

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
)

// followedStatus returns nothing while the first source is down, which that source's own status says.
func (n *Node) followedStatus(ctx context.Context) (databases []wire.FollowedStatus) {
	statuses, _ := mirror.Statuses(ctx, n.Cluster)
	for _, s := range statuses {
		database := wire.FollowedStatus{
			Database: s.Database, Follower: s.Node, Phase: string(s.Phase), RowsRead: s.RowsRead, RowsExpected: s.RowsExpected,
			RetainedWALBytes: s.RetainedWALBytes, Problems: s.Problems, Waiting: s.Waiting, Fault: s.Fault, Warning: s.Warning,
		}
		if s.CompleteMicros != 0 {
			database.Loaded = true
			lag := n.Cluster.Clock.Now().Sub(time.UnixMicro(s.CompleteMicros))
			database.LagSeconds = max(lag, 0).Round(time.Millisecond).Seconds()
		}
		databases = append(databases, database)
	}
	return databases
}

// followedProblem names the worst thing that is wrong with a followed database, or returns "". Rows that cannot
// be placed are the railway's to mend, and do not make the cluster unhealthy.
func followedProblem(databases []wire.FollowedStatus) string {
	for _, d := range databases {
		lag := time.Duration(d.LagSeconds * float64(time.Second))
		var problem string
		switch {
		case d.Phase == string(mirror.Waiting):
			problem = "its load waits for the transactions that are open there to end"
		case d.Fault != "":
			problem = d.Fault
		case !d.Loaded:
			problem = fmt.Sprintf("it is being loaded, and %d of about %d rows have been read", d.RowsRead, d.RowsExpected)
		case lag > maxHealthyLag:
			problem = fmt.Sprintf("its follower is stalled or behind, by %s", lag.Round(100*time.Millisecond))
		case d.Warning != "":
			problem = "it cannot be read again, and is followed as before: " + d.Warning
		default:
			continue
		}
		return fmt.Sprintf("followed database %s: %s", d.Database, problem)
	}
	return ""
}

func (n *Node) collectFollowed(out chan<- prometheus.Metric, databases []wire.FollowedStatus) {
	changes := prometheus.NewDesc("seatgrid_follow_changes_total", "Changed keys that this node has read from followed databases.", nil, nil)
	out <- prometheus.MustNewConstMetric(changes, prometheus.CounterValue, float64(n.Follower.Changes()))
	leading := n.Follower.Leading()
	for _, d := range databases {
		gauge := func(name, help string, value float64) {
			description := prometheus.NewDesc("seatgrid_follow_"+name, help, nil, prometheus.Labels{"database": d.Database})
			out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value)
		}
		gauge("lag_seconds", "How long ago the followed database was last shown to be complete.", d.LagSeconds)
		gauge("fault", "1 while the followed database is down, cannot be followed or cannot be reloaded.", oneIf(d.Fault != "" || d.Warning != ""))
		gauge("loaded", "1 once the first load is complete.", oneIf(d.Loaded))
		gauge("rows_read", "Rows that the present load has read.", float64(d.RowsRead))
		gauge("retained_wal_bytes", "WAL that the slot keeps on the railway's server.", float64(d.RetainedWALBytes))
		gauge("problems", "Rows that cannot be placed.", float64(d.Problems))
		gauge("waiting_rows", "Rows whose day has not opened yet.", float64(d.Waiting))
		gauge("following", "1 while this node is the database's follower.", oneIf(slices.Contains(leading, d.Database)))
	}
}
