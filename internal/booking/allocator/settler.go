package allocator

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// maxSettling is the most orders that one task settles at once.
	maxSettling = 64
	// renewCheckEvery is how often a source records that it has lost nothing so far.
	renewCheckEvery = time.Minute
	// After a failover, orders are checked from one hold time before the first commit that may be
	// lost. checkMargin makes the check start earlier still. It allows for time in a queue, and for
	// sources whose clocks differ.
	checkMargin   = 24 * time.Hour
	checkPageSize = 1000
)

// settler finds the orders of one source whose head and parts may disagree, and hands them to
// Config.Settle. Reading an order settles it too, so this is for the orders that nobody asks about.
type settler struct {
	config     *Config
	store      orderdb.Store
	background errgroup.Group
}

func newSettler(config *Config, store orderdb.Store) *settler {
	s := &settler{config: config, store: store}
	s.background.SetLimit(maxSettling)
	return s
}

// settleInBackground never blocks. If too many are under way, it leaves the order to the next poll.
func (s *settler) settleInBackground(ctx context.Context, head orderdb.ID) {
	s.background.TryGo(func() error {
		s.config.Failures.Note(ctx, "cannot settle an order", s.config.Settle(ctx, head))
		return nil
	})
}

// wait returns when everything that settleInBackground started has ended.
func (s *settler) wait() { _ = s.background.Wait() }

// settleEach settles the orders that some heads and parts belong to, and returns the first failure.
func (s *settler) settleEach(ctx context.Context, ids []orderdb.ID) error {
	var group errgroup.Group
	group.SetLimit(maxSettling)
	for _, id := range ids {
		group.Go(func() error { return s.config.Settle(ctx, id) })
	}
	return group.Wait()
}

// settleUnsettled settles the heads whose parts are not known to have followed them.
func (s *settler) settleUnsettled(ctx context.Context) error {
	query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
	defer cancel()
	ids, err := s.store.UnsettledOrders(query)
	return errors.Join(err, s.settleEach(ctx, ids))
}

// watchOverdueParts makes sure that no part stays held after its order's time, until ctx ends. A
// part has no expiry of its own, because only its head can say whether it has been paid for.
func (s *settler) watchOverdueParts(ctx context.Context) {
	for pace.Sleep(ctx, orderdb.PollEvery) {
		query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
		ids, err := s.store.OverdueParts(query, s.config.Settings().Terms.Hold)
		cancel()
		s.config.Failures.Note(ctx, "cannot end overdue holds", errors.Join(err, s.settleEach(ctx, ids)))
	}
}

// watchForLosses looks for the damage of a failover, until ctx ends. Whenever the source turns up on a
// newly started server, which may lack commits, it settles the recent orders that the source shares
// with others.
func (s *settler) watchForLosses(ctx context.Context) {
	var renewed time.Time
	for alive := true; alive; alive = pace.Sleep(ctx, orderdb.PollEvery) {
		query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
		check, err := s.store.LossCheck(query)
		cancel()
		if err == nil && check.Due {
			oldestAtRisk := check.CheckedAt.Add(-s.config.Settings().Terms.Hold - checkMargin)
			err = s.settleShared(ctx, oldestAtRisk)
		}
		if err == nil && (check.Due || time.Since(renewed) > renewCheckEvery) {
			query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
			err = s.store.MarkChecked(query, check.Server)
			cancel()
			renewed = time.Now()
		}
		s.config.Failures.Note(ctx, "cannot check orders for losses", err)
	}
}

// settleShared settles the orders since a time that have rows both here and in another source. It
// goes by the other sources' rows, because those here may be gone.
func (s *settler) settleShared(ctx context.Context, since time.Time) (err error) {
	for _, other := range s.config.Stores {
		if other.Source() != s.store.Source() {
			err = errors.Join(err, s.settleSharedWith(ctx, other, since))
		}
	}
	return err
}

// settleSharedWith carries on past an order that cannot be settled, and returns the last such failure.
func (s *settler) settleSharedWith(ctx context.Context, other orderdb.Store, since time.Time) (failure error) {
	after := orderdb.NumberAt(since)
	for {
		query, cancel := context.WithTimeout(ctx, orderdb.QueryTimeout)
		page, err := other.LinkedOrders(query, after, checkPageSize)
		cancel()
		if err != nil || len(page) == 0 {
			return errors.Join(failure, err)
		}
		var shared []orderdb.ID
		for i := range page {
			if linksTo(&page[i], s.store.Source()) {
				shared = append(shared, page[i].ID)
			}
		}
		if err := s.settleEach(ctx, shared); err != nil {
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
