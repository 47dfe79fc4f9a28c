package booking

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

type metrics struct {
	accepted          prometheus.Counter
	outcomes, damaged *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	with := promauto.With(registry)
	m := &metrics{
		accepted: with.NewCounter(prometheus.CounterOpts{Name: "seatgrid_orders_accepted_total", Help: "Orders that this node has queued."}),
		outcomes: with.NewCounterVec(prometheus.CounterOpts{
			Name: "seatgrid_order_outcomes_total", Help: "Orders that this node has taken to a status.",
		}, []string{"status"}),
		damaged: with.NewCounterVec(prometheus.CounterOpts{
			Name: "seatgrid_orders_damaged_total", Help: "Orders of which a failover or restore lost a part, by how they ended: paid or cancelled.",
		}, []string{"status"}),
	}
	m.damaged.WithLabelValues(string(orderdb.Paid)) // an alert sees a rise only from a value that was scraped
	return m
}
