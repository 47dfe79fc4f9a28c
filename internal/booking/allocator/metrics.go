package allocator

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	retries prometheus.Counter
	sources []sourceMetrics // by source
}

// sourceMetrics is whether this node allocates for one source, and the number of orders that wait for seats there.
type sourceMetrics struct{ allocating, queued, waitlisted prometheus.Gauge }

func newMetrics(registry prometheus.Registerer, sources int) *metrics {
	with := promauto.With(registry)
	m := &metrics{
		retries: with.NewCounter(prometheus.CounterOpts{Name: "seatgrid_allocator_retries_total", Help: "Batches that had to be decided again."}),
	}
	allocating := with.NewGaugeVec(prometheus.GaugeOpts{Name: "seatgrid_allocator", Help: "1 on the node that is the source's allocator."}, []string{"source"})
	pending := with.NewGaugeVec(prometheus.GaugeOpts{
		Name: "seatgrid_orders_pending", Help: "Orders that wait for seats. Only the allocator counts them.",
	}, []string{"source", "status"})
	for i := range sources {
		label := strconv.Itoa(i + 1) // operators count sources from 1
		m.sources = append(m.sources, sourceMetrics{
			allocating: allocating.WithLabelValues(label),
			queued:     pending.WithLabelValues(label, "queued"),
			waitlisted: pending.WithLabelValues(label, "waitlisted"),
		})
	}
	return m
}

func (m sourceMetrics) set(queued, waitlisted int) {
	m.queued.Set(float64(queued))
	m.waitlisted.Set(float64(waitlisted))
}
