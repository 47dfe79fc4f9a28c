package legacy

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/pace"
)

// Load says how fast and how long Run goes.
type Load struct {
	Rate    int   // transactions a second; 0 means as many as the databases take
	Changes int64 // where it stops; 0 means when the context ends
}

// Run has some sellers work side by side, and returns how many transactions they committed. The end of
// ctx is no error, and interrupts no transaction.
func Run(ctx context.Context, load Load, sellers ...*Seller) (int64, error) {
	var started, committed atomic.Int64
	began := time.Now()
	group, groupCtx := errgroup.WithContext(ctx)
	for _, seller := range sellers {
		group.Go(func() error {
			for groupCtx.Err() == nil {
				turn := started.Add(1)
				if load.Changes > 0 && turn > load.Changes {
					break
				}
				if load.Rate > 0 {
					due := began.Add(time.Duration(turn) * time.Second / time.Duration(load.Rate))
					pace.Sleep(groupCtx, time.Until(due))
				}
				if _, err := seller.Step(context.WithoutCancel(ctx)); err != nil {
					return err
				}
				committed.Add(1)
			}
			return nil
		})
	}
	err := group.Wait()
	return committed.Load(), err
}

// Sellers returns n sellers with seeds of their own.
func (a *App) Sellers(n int, seed uint64) []*Seller {
	sellers := make([]*Seller, n)
	for i := range sellers {
		sellers[i] = a.Seller(seed<<16 + uint64(i))
	}
	return sellers
}
