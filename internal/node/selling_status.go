package node

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	// maxHealthyOrderWait is the longest that a caller can ask to wait for an order's decision.
	maxHealthyOrderWait = 30 * time.Second
	// maxHealthyWebhookAge allows for a few failed attempts at an event.
	maxHealthyWebhookAge = 30 * time.Second
)

// sellingStatus returns nil if the source does not answer.
func sellingStatus(ctx context.Context, db *source.DB) *wire.SellingStatus {
	backlog, err := orderdb.In(db).Backlog(ctx)
	if err != nil {
		return nil
	}
	return &wire.SellingStatus{
		Allocator:            backlog.Allocator,
		OldestOrderSeconds:   backlog.OldestOrder.Seconds(),
		WebhookBacklog:       backlog.Events,
		OldestWebhookSeconds: backlog.OldestEvent.Seconds(),
	}
}

// sellingTroubles finds the sources whose orders or webhooks are not getting through.
func sellingTroubles(_ context.Context, status *wire.Status) (troubles []wire.Trouble) {
	for _, s := range status.Sources {
		selling := s.Selling
		if selling == nil {
			continue
		}
		switch waited := selling.OldestOrderSeconds; {
		case waited > 0 && selling.Allocator == "":
			troubles = append(troubles, fault("orders", fmt.Sprintf("source %d has queued orders and no allocator", s.Source),
				"wait a few seconds for a node to take over, and read the nodes' logs if none does"))
		case waited > maxHealthyOrderWait.Seconds():
			troubles = append(troubles, fault("orders", fmt.Sprintf("an order in source %d has been queued for %.0f s", s.Source, waited),
				"end any open or prepared transaction that locks its seats, and read the log of node "+selling.Allocator))
		}
		if selling.OldestWebhookSeconds > maxHealthyWebhookAge.Seconds() {
			troubles = append(troubles, warning("webhooks",
				fmt.Sprintf("%d webhooks of source %d are undelivered, the oldest for %.0f s", selling.WebhookBacklog, s.Source, selling.OldestWebhookSeconds),
				"make the receiver answer 2xx within 5 s, and they are sent again"))
		}
	}
	return troubles
}

// lockedTicketTroubles reports a train whose gate checks on this node have just failed on a row lock.
func (n *Node) lockedTicketTroubles(context.Context, *wire.Status) []wire.Trouble {
	run, locked := n.API.LockedRun()
	if !locked {
		return nil
	}
	trip, inTimetable := n.Railway().Run(run)
	if !inTimetable {
		return nil
	}
	return []wire.Trouble{fault("locked_tickets",
		fmt.Sprintf("gate checks for %s on %s fail, because a transaction keeps its tickets locked", trip.Train, run.Date()),
		"find it in pg_stat_activity or pg_prepared_xacts, and end it")}
}

// collectSelling emits the backlog of each source that answers.
func collectSelling(out chan<- prometheus.Metric, sources []wire.SourceStatus) {
	for _, s := range sources {
		if s.Selling == nil {
			continue
		}
		emit := func(name, help string, value float64) {
			description := prometheus.NewDesc(name, help, nil, prometheus.Labels{"source": fmt.Sprint(s.Source)})
			out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value)
		}
		emit("seatgrid_order_queue_age_seconds", "How long the first queued order has waited.", s.Selling.OldestOrderSeconds)
		emit("seatgrid_webhook_backlog", "Events that have yet to be delivered.", float64(s.Selling.WebhookBacklog))
		emit("seatgrid_webhook_age_seconds", "Age of the oldest undelivered event.", s.Selling.OldestWebhookSeconds)
	}
}
