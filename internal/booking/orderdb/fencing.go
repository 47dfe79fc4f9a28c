package orderdb

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/seatgrid/seatgrid/internal/source"
)

// AllocatorEpoch rises with each change of a source's allocator, also across a restore from backup.
type AllocatorEpoch int64

// leaseConnectionLife is as good as for ever. A server that has run out of connections would not replace one.
const leaseConnectionLife = 10 * 365 * 24 * time.Hour

// Lease is one process's access to the lease of a source's allocator.
type Lease struct {
	db     *source.DB
	holder string
	// own has one connection, so a renewal never waits behind other queries. It is a pool because
	// that reconnects, and checks that it has reached the right database.
	own *pgxpool.Pool
}

// OpenLease connects on first use. No other process may use the same name as holder, even later.
func (s Store) OpenLease(ctx context.Context, holder string) (*Lease, error) {
	config := s.db.Pool.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = 1, 0, 0
	config.MaxConnLifetime = leaseConnectionLife
	config.ConnConfig.RuntimeParams["application_name"] = "seatgrid allocator lease"
	own, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, s.db.Wrap(err)
	}
	return &Lease{db: s.db, holder: holder, own: own}, nil
}

// Close ends the connection. The lease runs out by itself.
func (l *Lease) Close() { l.own.Close() }

// Bid is a node's request for a lease.
type Bid struct {
	// Node is its address, which status shows.
	Node string
	Term time.Duration
	// OtherLeases counts the other sources that it allocates for.
	OtherLeases int
	// Balance takes the lease even from a live holder, if that holder has at least two more than this node.
	Balance bool
}

// Hold takes or renews the lease, and returns its epoch. It returns zero while another holder has it. A new
// holder's epoch is at least the time in microseconds, so it is above every earlier one even if the source
// has been restored from a backup.
func (l *Lease) Hold(ctx context.Context, bid Bid) (epoch AllocatorEpoch, err error) {
	// A renewal that is lost in a crash costs nothing, so it need not wait for the disk.
	err = l.own.QueryRow(ctx, `
		UPDATE seatgrid.allocator_lease SET holder = $1, node = $4, leases = $5::integer + 1, ends_at = corrected + $2::interval,
		       epoch = CASE WHEN holder = $1 THEN epoch ELSE greatest(epoch + 1, fenced + 1, (extract(epoch FROM corrected) * 1e6)::bigint) END
		FROM (SELECT now() + seatgrid.clock_correction($3) AS corrected, epoch AS fenced FROM seatgrid.allocator_fence) present
		WHERE holder = $1 OR ends_at <= corrected OR $6 AND leases >= $5::integer + 2
		RETURNING epoch, set_config('synchronous_commit', 'off', true)`,
		l.holder, bid.Term, l.db.Clock.Now(), bid.Node, bid.OtherLeases, bid.Balance).Scan(&epoch, nil)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	return epoch, l.db.Wrap(err)
}

// Release lets another node take the lease at once, if this holder has it.
func (l *Lease) Release(ctx context.Context) error {
	_, err := l.own.Exec(ctx, `
		UPDATE seatgrid.allocator_lease SET holder = '', ends_at = '-infinity' WHERE holder = $1
		RETURNING set_config('synchronous_commit', 'off', true)`, l.holder)
	return l.db.Wrap(err)
}

// Fence raises the source's fence to an epoch. It waits for any batch that an earlier allocator is writing,
// and from then on Decide refuses that allocator. It also ends all the source's claims, so the caller must
// have no batch under way. It returns ErrDeposed if the fence is already higher.
func (s Store) Fence(ctx context.Context, epoch AllocatorEpoch) error {
	var raised bool
	err := s.db.Pool.QueryRow(ctx, `
		WITH raised AS (UPDATE seatgrid.allocator_fence SET epoch = $1 WHERE epoch <= $1 RETURNING epoch),
		     ended AS (DELETE FROM seatgrid.passenger_claims WHERE EXISTS (SELECT FROM raised))
		SELECT EXISTS (SELECT FROM raised)`, epoch).Scan(&raised)
	if err == nil && !raised {
		err = ErrDeposed
	}
	return s.db.Wrap(err)
}
