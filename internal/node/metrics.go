package node

import (
	"context"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/rail"
)

func sourceLabel(source rail.Source) string { return strconv.Itoa(source.Ordinal()) }

type verifyMetrics struct{ differences, failures *prometheus.CounterVec }

func newVerifyMetrics(registry prometheus.Registerer, sources int) *verifyMetrics {
	counter := func(name, help string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"source"})
	}
	m := &verifyMetrics{
		counter("seatgrid_verify_differences_total", "Runs and tickets in which verify or replay found a copy wrong."),
		counter("seatgrid_verify_failures_total", "Verifies and replays that could not finish."),
	}
	for source := range rail.Source(sources) { // an alert on increase() must see the zero
		m.note(source, 0, false)
	}
	return m
}

func (m *verifyMetrics) note(source rail.Source, differences int, failed bool) {
	m.differences.WithLabelValues(sourceLabel(source)).Add(float64(differences))
	m.failures.WithLabelValues(sourceLabel(source)).Add(oneIf(failed))
}

func oneIf(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// collector turns the node's status into metrics at each scrape, so the two cannot disagree.
type collector struct{ *Node }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	var labels prometheus.Labels
	emit := func(kind prometheus.ValueType, name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("seatgrid_"+name, help, nil, labels), kind, value)
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	status := c.Status(context.Background())
	made, served := c.Grid.Calls()
	emit(gauge, "healthy", "1 if the cluster's verdict is healthy.", oneIf(status.Healthy))
	emit(gauge, "nodes", "Nodes that this one knows of, apart from lost ones.", float64(len(status.Nodes)-len(lostNodes(&status))))
	emit(gauge, "setting_disagreements", "Flags that nodes were given and the cluster does not use.", float64(len(status.Disagreements)))
	emit(gauge, "clock_fault", "1 while the clock of a node or of the first source disagrees with the others.", oneIf(c.clockProblem() != ""))
	emit(gauge, "owned_partitions", "Partitions placed on this node.", float64(c.Grid.Owned().Len()))
	emit(counter, "calls_made_total", "Read calls to other nodes.", float64(made))
	emit(counter, "calls_served_total", "Read calls from other nodes.", float64(served))
	collectTroubles(out, status.Troubles)
	collectSelling(out, status.Sources)
	collectWriteBack(out, status.WriteBack)
	c.collectFollowed(out, status.Followed)
	for i, s := range status.Sources {
		r := c.Replicas[i]
		fromPeers, fromCheckpoints := r.Loads()
		labels = prometheus.Labels{"source": sourceLabel(r.Source.Number)}
		emit(gauge, "lag_seconds", "Age of the oldest copy in the cluster.", s.LagSeconds)
		emit(gauge, "lag_bytes", "WAL that the oldest copy has yet to pass.", float64(s.LagBytes))
		emit(gauge, "retained_wal_bytes", "WAL that the replication slot keeps on disk.", float64(s.RetainedWALBytes))
		emit(gauge, "source_fault", "1 while the source is down or cannot be followed.", oneIf(s.Fault != ""))
		emit(gauge, "missing_partitions", "Partitions with no warm copy.", float64(s.MissingPartitions))
		emit(gauge, "short_partitions", "Partitions with one warm copy where there should be two.", float64(s.ShortPartitions))
		emit(gauge, "overlapping_seats", "Seats that have two live tickets on some leg.", float64(s.OverlappingSeats))
		emit(gauge, "bad_runs", "Runs that are missing, or have tickets that overlap or fit no seat.", float64(s.BadRuns))
		emit(gauge, "listening", "1 while this node is the source's listener.", oneIf(r.Listener.Streaming()))
		emit(counter, "changes_total", "Row changes that this node has read as the listener.", float64(r.Listener.Changes()))
		emit(counter, "peer_loads_total", "Copies loaded from another node.", float64(fromPeers))
		emit(counter, "checkpoint_loads_total", "Copies loaded from a checkpoint.", float64(fromCheckpoints))
	}
}

var troubleCount = prometheus.NewDesc("seatgrid_troubles", "Troubles that status lists.", []string{"kind", "severity"}, nil)

// collectTroubles has a series only for the kinds of trouble that there are.
func collectTroubles(out chan<- prometheus.Metric, troubles []wire.Trouble) {
	type series struct{ kind, severity string }
	counts := map[series]float64{}
	for _, trouble := range troubles {
		counts[series{trouble.Kind, trouble.Severity}]++
	}
	for s, count := range counts {
		out <- prometheus.MustNewConstMetric(troubleCount, prometheus.GaugeValue, count, s.kind, s.severity)
	}
}
