package booking

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

type metrics struct {
	accepted, retries  prometheus.Counter
	outcomes, webhooks *prometheus.CounterVec
	damaged            *prometheus.CounterVec
	allocating         prometheus.Gauge
	queued, waitlisted []prometheus.Gauge // by source
}

func newMetrics(registry prometheus.Registerer, sources int) *metrics {
	with := promauto.With(registry)
	m := &metrics{
		accepted: with.NewCounter(prometheus.CounterOpts{Name: "seatgrid_orders_accepted_total", Help: "Orders that this node has queued."}),
		retries:  with.NewCounter(prometheus.CounterOpts{Name: "seatgrid_allocator_retries_total", Help: "Batches that had to be decided again."}),
		outcomes: with.NewCounterVec(prometheus.CounterOpts{
			Name: "seatgrid_order_outcomes_total", Help: "Orders that this node has taken to a status.",
		}, []string{"status"}),
		webhooks: with.NewCounterVec(prometheus.CounterOpts{
			Name: "seatgrid_webhooks_total", Help: "Attempts at a webhook: delivered, failed or dropped.",
		}, []string{"result"}),
		damaged: with.NewCounterVec(prometheus.CounterOpts{
			Name: "seatgrid_orders_damaged_total", Help: "Orders of which a failover or restore lost a part, by how they ended: paid or cancelled.",
		}, []string{"status"}),
		allocating: with.NewGauge(prometheus.GaugeOpts{Name: "seatgrid_allocator", Help: "1 on the node that is the allocator."}),
	}
	m.damaged.WithLabelValues(string(orderdb.OrderPaid)) // an alert sees a rise only from a value that was scraped
	pending := with.NewGaugeVec(prometheus.GaugeOpts{
		Name: "seatgrid_orders_pending", Help: "Orders that wait for seats. Only the allocator counts them.",
	}, []string{"source", "status"})
	for source := range sources {
		number := strconv.Itoa(source + 1)
		m.queued = append(m.queued, pending.WithLabelValues(number, "queued"))
		m.waitlisted = append(m.waitlisted, pending.WithLabelValues(number, "waitlisted"))
	}
	return m
}

func (m *metrics) setDepth(source rail.Source, queued, waitlisted int) {
	m.queued[source].Set(float64(queued))
	m.waitlisted[source].Set(float64(waitlisted))
}
