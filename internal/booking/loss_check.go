package booking

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	// renewCheckEvery is how often a source records that it has lost nothing so far.
	renewCheckEvery = time.Minute
	// checkMargin is how much older than a loss, beyond its hold, an order can be and still be
	// checked. It allows for time in a queue, and for sources whose clocks differ.
	checkMargin = 24 * time.Hour
	checkPage   = 1000
)

// watchForLosses finds the orders that nobody asks about after a failover, until ctx ends. Whenever
// the source turns up on a newly started server, which may lack commits, it settles the recent
// orders that the source shares with others.
func (d *desk) watchForLosses(ctx context.Context) {
	var renewed time.Time
	for alive := true; alive; alive = pause(ctx, pollEvery) {
		query, cancel := context.WithTimeout(ctx, queryTimeout)
		check, err := orderdb.In(d.DB).LossCheck(query)
		cancel()
		if err == nil && check.Due {
			err = d.settleShared(ctx, check.CheckedAt.Add(-d.terms().Hold-checkMargin))
		}
		if err == nil && (check.Due || time.Since(renewed) > renewCheckEvery) {
			query, cancel := context.WithTimeout(ctx, queryTimeout)
			err = orderdb.In(d.DB).MarkChecked(query, check.Server)
			cancel()
			renewed = time.Now()
		}
		d.complain(ctx, "check orders for losses", err)
	}
}

// settleShared settles the orders since a time that have rows both here and in another source. It
// goes by the others' rows, because ours may be gone.
func (d *desk) settleShared(ctx context.Context, since time.Time) (err error) {
	for _, other := range d.sources {
		if other.Number != d.Number {
			err = errors.Join(err, d.settleSharedWith(ctx, other.DB, since))
		}
	}
	return err
}

func (d *desk) settleSharedWith(ctx context.Context, other *source.DB, since time.Time) (failure error) {
	for after := orderdb.NumberAt(since); ; {
		query, cancel := context.WithTimeout(ctx, queryTimeout)
		page, err := orderdb.In(other).LinkedOrders(query, after, checkPage)
		cancel()
		if err != nil || len(page) == 0 {
			return errors.Join(failure, err)
		}
		var shared []orderdb.OrderID
		for i := range page {
			if linksTo(&page[i], d.Number) {
				shared = append(shared, page[i].ID)
			}
		}
		if err := d.settleEach(ctx, shared); err != nil {
			failure = err
		}
		after = page[len(page)-1].Number
	}
}

// linksTo reports whether a part has its head in a source, or a head has a part there.
func linksTo(order *orderdb.LinkedOrder, source rail.Source) bool {
	if order.ID.IsPart() {
		return order.ID.Head().Source() == source
	}
	return slices.ContainsFunc(order.Legs, func(leg orderdb.Leg) bool { return leg.Source == source })
}

// watchOverdueParts makes sure that no part stays held after its order's time, until ctx ends. A
// part has no expiry of its own, because only its head can say whether it has been paid for.
func (d *desk) watchOverdueParts(ctx context.Context) {
	for pause(ctx, pollEvery) {
		query, cancel := context.WithTimeout(ctx, queryTimeout)
		ids, err := orderdb.In(d.DB).OverdueParts(query, d.terms().Hold)
		cancel()
		d.complain(ctx, "end overdue holds", errors.Join(err, d.settleEach(ctx, ids)))
	}
}

// settleEach settles the orders that some heads and parts belong to, and returns the first failure.
func (d *desk) settleEach(ctx context.Context, ids []orderdb.OrderID) error {
	var group errgroup.Group
	group.SetLimit(maxSettling)
	for _, id := range ids {
		group.Go(func() error {
			if id.IsPart() {
				return d.settlePart(ctx, id)
			}
			return d.settleInTime(ctx, id)
		})
	}
	return group.Wait()
}

// settlePart settles a part's head, and cancels a part that the head does not know. That happens
// if the head was lost, and was then written anew with other legs.
func (d *desk) settlePart(ctx context.Context, id orderdb.OrderID) error {
	if err := d.settleInTime(ctx, id.Head()); err != nil {
		return err
	}
	head, err := d.read(ctx, id.Head())
	if err != nil {
		return err
	}
	for leg := range head.Legs {
		if partID(&head.Entry, leg) == id {
			return nil
		}
	}
	return d.move(ctx, id, orderdb.OrderCancelled, "")
}
