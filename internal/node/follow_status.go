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

// followedTroubles finds what is wrong with the followed databases. Rows that cannot be placed are the
// railway's to mend, and do not make the cluster unhealthy.
func followedTroubles(_ context.Context, status *wire.Status) (troubles []wire.Trouble) {
	for _, d := range status.Followed {
		name := "followed database " + d.Database + ": "
		if problem, action := followedProblem(d); problem != "" {
			troubles = append(troubles, fault("followed", name+problem, action))
		}
		if d.Problems > 0 {
			troubles = append(troubles, warning("followed_rows", fmt.Sprintf("%s%d rows cannot be placed", name, d.Problems),
				"`seatgrid follow problems` lists them with their causes"))
		}
	}
	return troubles
}

// followedProblem names the worst thing that is wrong with a followed database, or returns "".
func followedProblem(d wire.FollowedStatus) (problem, action string) {
	const mend = "mend that, and the follower tries again by itself"
	lag := time.Duration(d.LagSeconds * float64(time.Second))
	switch {
	case d.Phase == string(mirror.Waiting):
		return "its load waits for the transactions that are open there to end", "look in pg_stat_activity and pg_prepared_xacts"
	case d.Fault != "":
		return d.Fault, mend
	case !d.Loaded:
		return fmt.Sprintf("it is being loaded, and %d of about %d rows have been read", d.RowsRead, d.RowsExpected), "wait"
	case lag > maxHealthyLag:
		return fmt.Sprintf("its follower is stalled or behind, by %s", lag.Round(100*time.Millisecond)),
			"look for a bulk write there, and run `seatgrid follow check`"
	case d.Warning != "":
		return "it cannot be read again, and is followed as before: " + d.Warning, mend
	}
	return "", ""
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
