package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// A copy of a cluster's databases has the same id, secret and list of nodes as the original, and so
// has a promoted standby. What tells them apart is whether the running nodes write to it:
//
//  1. The nodes that run together share a random GridID, from which the keys between them derive.
//  2. Each node keeps renewing that id's claim on every source. A claim names the instance of the
//     database that it was made in, so it is void in a copy, and after a restart or a failover.
//  3. A starting node takes the id of valid claims. If they are void it waits for running nodes to
//     renew them, as they do after a failover. If none does, it starts a grid with a new id.

const (
	// SignOfLife is how long a starting node waits for running ones to write, which they do every second.
	SignOfLife = 5 * time.Second
	// abandonedAfter is how long a valid claim goes without renewal before a running grid may take it over.
	abandonedAfter = 2 * SignOfLife
	claimPoll      = 100 * time.Millisecond
	claimTimeout   = 2 * time.Second
)

// GridID names a group of nodes that run together.
type GridID string

// ErrOtherGrid means that another group of nodes is using a source.
var ErrOtherGrid = errors.New("another group of nodes is using this database")

// gridClaim is a source's record of the grid that uses it.
type gridClaim struct {
	source    *source.DB
	grid      GridID // empty if no node has ever run
	valid     bool   // made in this very database, since its server last started
	renewedAt time.Time
}

// FindGrid returns the grid that is using these very databases, or starts a new one. It refuses a mixture
// of a running cluster's databases and copies. Call it under WithJoinLock.
func (r Registry) FindGrid(ctx context.Context) (GridID, error) {
	before, err := readClaims(ctx, r.cluster.Sources)
	if err != nil {
		return "", err
	}
	var reachable []*source.DB
	for _, claim := range before {
		reachable = append(reachable, claim.source)
	}
	claims := before
	everClaimed := slices.ContainsFunc(claims, func(claim gridClaim) bool { return claim.grid != "" })
	deadline := time.Now().Add(SignOfLife)
	for everClaimed && firstUnclaimed(claims) != nil && time.Now().Before(deadline) {
		time.Sleep(claimPoll) // the next read notices if ctx has ended
		if claims, err = readClaims(ctx, reachable); err != nil {
			return "", err
		}
	}
	unclaimed := firstUnclaimed(claims)
	if unclaimed == nil {
		return claims[0].grid, nil
	}
	if used := firstRenewed(before, claims); used != nil {
		if used == unclaimed { // the running nodes have a first source of their own
			unclaimed = r.first
		}
		return "", fmt.Errorf("running nodes use %s but not %s, so one of the two is a copy, or they cannot reach it; "+
			"give --db the databases of the running cluster, or copies of all of them", used.Name, unclaimed.Name)
	}
	return claimUnused(ctx, claims)
}

// firstUnclaimed returns the first source that is not validly claimed by the first source's grid, or nil.
func firstUnclaimed(claims []gridClaim) *source.DB {
	for _, claim := range claims {
		if !claim.valid || claim.grid != claims[0].grid {
			return claim.source
		}
	}
	return nil
}

// firstRenewed returns the first source whose claim was renewed between two readings, or nil.
func firstRenewed(before, after []gridClaim) *source.DB {
	for _, old := range before {
		for _, claim := range after {
			if claim.source == old.source && !claim.renewedAt.Equal(old.renewedAt) {
				return claim.source
			}
		}
	}
	return nil
}

// claimUnused claims sources that no running node uses. It keeps the first source's grid if that claim
// is valid, so that nodes which were only frozen still belong.
func claimUnused(ctx context.Context, claims []gridClaim) (GridID, error) {
	grid := claims[0].grid
	if !claims[0].valid {
		grid = GridID(rand.Text())
	}
	for _, claim := range claims {
		if err := writeClaim(ctx, claim.source, grid, claim.grid); err != nil {
			return "", err
		}
	}
	return grid, nil
}

// readClaims returns the claims of the sources that answer, in order. The first has to.
func readClaims(ctx context.Context, sources []*source.DB) ([]gridClaim, error) {
	claims := make([]gridClaim, len(sources))
	var reads errgroup.Group
	for i, db := range sources {
		reads.Go(func() error {
			if i == 0 {
				return readClaim(ctx, db, &claims[i])
			}
			ctx, cancel := context.WithTimeout(ctx, claimTimeout)
			defer cancel()
			_ = readClaim(ctx, db, &claims[i]) // a node may start while a later source is down
			return nil
		})
	}
	err := reads.Wait()
	return slices.DeleteFunc(claims, func(claim gridClaim) bool { return claim.source == nil }), err
}

// readClaim sets the claim's source only if it succeeds.
func readClaim(ctx context.Context, db *source.DB, claim *gridClaim) error {
	err := db.Pool.QueryRow(ctx, `SELECT grid_id, instance = seatgrid.instance(), renewed_at FROM seatgrid.grid_claim`).
		Scan(&claim.grid, &claim.valid, &claim.renewedAt)
	if err == nil {
		claim.source = db
	}
	return db.Wrap(err)
}

// RenewClaim records that a grid is using a source. It returns ErrOtherGrid if another grid is.
func (r Registry) RenewClaim(ctx context.Context, number rail.Source, grid GridID) error {
	return writeClaim(ctx, r.cluster.Sources[number], grid, grid)
}

// writeClaim gives a source to a grid. It fails if a grid other than replaces has a valid and recent
// claim. It waits for no standby, because a claim is void there.
func writeClaim(ctx context.Context, db *source.DB, grid, replaces GridID) error {
	tag, err := db.Pool.Exec(ctx, `
		UPDATE seatgrid.grid_claim SET grid_id = $1, instance = seatgrid.instance(), renewed_at = now()
		FROM set_config('synchronous_commit', 'off', true)
		WHERE grid_id = $2 OR instance <> seatgrid.instance() OR renewed_at < now() - $3::interval`, grid, replaces, abandonedAfter)
	if err == nil && tag.RowsAffected() == 0 {
		err = ErrOtherGrid
	}
	return db.Wrap(err)
}

// GridKey returns 32 bytes that the nodes of one grid agree on, and those on a copy of its databases do not.
func (r Registry) GridKey(grid GridID, purpose string) []byte {
	return r.cluster.DeriveKey(purpose + " of grid " + string(grid))
}
