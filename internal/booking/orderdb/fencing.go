package orderdb

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// AllocatorEpoch rises with each change of allocator, also across a restore from backup.
type AllocatorEpoch int64

// HoldAllocator takes or renews the allocator's lease, and returns its epoch. It returns zero while another
// holder has it. A new holder's epoch is at least the time in microseconds, so it is above every earlier
// one even if the lease's row has been restored from a backup. A term of zero gives the lease up.
func (l Leases) HoldAllocator(ctx context.Context, holder string, term time.Duration) (epoch AllocatorEpoch, err error) {
	// A renewal that is lost in a crash costs nothing, so it need not wait for the disk.
	err = l.cluster.First().Pool.QueryRow(ctx, `
		UPDATE seatgrid.allocator_lease SET holder = $1, ends_at = corrected + $2::interval,
		       epoch = CASE WHEN holder = $1 THEN epoch ELSE greatest(epoch + 1, (extract(epoch FROM corrected) * 1e6)::bigint) END
		FROM (SELECT now() + seatgrid.clock_correction($3) AS corrected) clock
		WHERE holder = $1 OR ends_at <= corrected RETURNING epoch, set_config('synchronous_commit', 'off', true)`,
		holder, term, l.cluster.Clock.Now()).Scan(&epoch, nil)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	return epoch, l.cluster.First().Wrap(err)
}

// Fence raises the source's fence to an epoch. It waits for any batch that an earlier allocator is writing,
// and from then on Decide refuses that allocator. It returns ErrDeposed if the fence is already higher.
func (s Store) Fence(ctx context.Context, epoch AllocatorEpoch) error {
	tag, err := s.db.Pool.Exec(ctx, `UPDATE seatgrid.allocator_fence SET epoch = $1 WHERE epoch <= $1`, epoch)
	if err == nil && tag.RowsAffected() == 0 {
		err = ErrDeposed
	}
	return s.db.Wrap(err)
}
