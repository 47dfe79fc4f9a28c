package control

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/reseat"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// ErrOtherVersion means that the run's source follows another timetable than the request's.
var ErrOtherVersion = errors.New("the timetable is changing; try again")

// Request asks for one change to one run.
type Request struct {
	Run rail.RunID
	// Trip is the run's in the timetable of that Version.
	Trip    *timetable.Trip
	Version rail.Version
	Patch   Patch
	Author  Author
	// Now is the railway's time.
	Now rail.Instant
	// DryRun does all the work, and then rolls it back.
	DryRun bool
}

// Result says what a change did to the run's tickets.
type Result struct {
	rail.Reseating
	// WithoutSeat is the followed tickets whose seats are gone. Only the railway can move those.
	WithoutSeat []rail.TicketID
	// Affected is all of the above, and the tickets whose ride is cancelled, reinstated or retimed. It is sorted.
	Affected []rail.TicketID
}

// Change applies a patch, reseats the tickets that it leaves without a seat, and records who did it, all in
// one transaction. Its errors include *InvalidError, ErrOtherVersion, and those of importer.SwapConsist.
func Change(ctx context.Context, cluster *source.Cluster, request Request) (Result, error) {
	if err := request.Author.Check(); err != nil {
		return Result{}, err
	}
	db := cluster.Sources[request.Trip.Source]
	var c change
	err := pace.Retry(ctx, pace.Backoff{First: 10 * time.Millisecond, Longest: time.Second}, func() (err error) {
		c = change{Request: request}
		if request.Patch.Consist != nil {
			err = c.withSwap(ctx, importer.New(cluster))
		} else {
			err = db.Wrap(c.alone(ctx, db))
		}
		if source.SQLState(err) == pgerrcode.DeadlockDetected { // a sale locks its ticket or order before its run
			return err
		}
		return pace.Permanent(err)
	})
	if err != nil || request.DryRun {
		return c.result, err
	}
	_, err = db.ExecReplicated(ctx, `SELECT`)
	return c.result, db.Wrap(err)
}

// change is one attempt at a Request.
type change struct {
	Request
	// before is the run's row as the attempt found it.
	before runRow
	result Result
}

// alone makes a change that keeps the consist.
func (c *change) alone(ctx context.Context, db *source.DB) error {
	tx, err := db.Pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: `BEGIN; ` + passGuard})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback(ctx) }() // it fails only after a commit, or on a lost connection

	// A sale locks the run too, so each has either committed by now or will see the change.
	if _, err := tx.Exec(ctx, `SELECT FROM seatgrid.runs WHERE id = $1 FOR UPDATE`, c.Run); err != nil {
		return err
	}
	var version rail.Version
	if err := tx.QueryRow(ctx, `SELECT version FROM seatgrid.edition`).Scan(&version); err != nil {
		return err
	}
	if version != c.Version {
		return ErrOtherVersion
	}
	if err := c.writeRun(ctx, tx, c.Trip.Consist, c.Trip.Consist); err != nil {
		return err
	}
	if err := c.followWithTickets(ctx, tx, c.Trip.Consist); err != nil || c.DryRun {
		return err
	}
	return tx.Commit(ctx)
}

// withSwap makes the change inside the transaction that swaps the consist.
func (c *change) withSwap(ctx context.Context, im importer.Importer) error {
	if c.DryRun {
		im = im.DryRun()
	}
	return im.SwapConsist(ctx, importer.Swap{
		Run:     c.Run,
		Consist: *c.Patch.Consist,
		Before:  c.writeRun,
		After: func(ctx context.Context, tx pgx.Tx, tt *timetable.Timetable) error {
			trip, _ := tt.Run(c.Run)
			return c.followWithTickets(ctx, tx, trip.Consist)
		},
	})
}

func (c *change) changesSeats() bool { return c.Patch.Closed != nil || c.Patch.Consist != nil }

// writeRun patches the locked run, which still has the consist was, and is to have next.
func (c *change) writeRun(ctx context.Context, tx pgx.Tx, was, next *timetable.Consist) (err error) {
	if c.before, err = readRun(ctx, tx, c.Run); err != nil {
		return err
	}
	if c.before.moving {
		return importer.ErrImportUnfinished
	}
	if err := c.Patch.tidy(len(c.before.stations), next); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `UPDATE seatgrid.runs SET status = $2, changes = $3 WHERE id = $1`,
		c.Run, cmp.Or(c.Patch.Status, c.before.status), c.before.patched(&c.Patch, c.Now))
	if err != nil || !c.changesSeats() {
		return err
	}
	followed, err := reseat.FollowedWithoutSeat(ctx, tx, c.Run, was, next)
	for _, ticket := range followed {
		c.result.WithoutSeat = append(c.result.WithoutSeat, ticket.ID)
	}
	return err
}

// followWithTickets reseats the tickets of the changed run, lists those affected, and records the change.
func (c *change) followWithTickets(ctx context.Context, tx pgx.Tx, consist *timetable.Consist) (err error) {
	r := &c.result
	if c.changesSeats() {
		if r.Reseating, err = reseat.Run(ctx, tx, c.Run, consist); err != nil {
			return err
		}
	}
	rides, err := c.changedRides(ctx, tx)
	if err != nil {
		return err
	}
	r.Affected = slices.Concat(rides, r.Reseated, r.Displaced, r.Released, r.WithoutSeat)
	slices.Sort(r.Affected)
	r.Affected = slices.Compact(r.Affected)
	return record(ctx, tx, c.Run, c.Author, Details{Change: &c.Patch})
}

// changedRides returns the tickets whose ride the change cancels, reinstates or retimes.
func (c *change) changedRides(ctx context.Context, tx pgx.Tx) (changed []rail.TicketID, err error) {
	after, err := readRun(ctx, tx, c.Run)
	if err != nil {
		return nil, err
	}
	// An operator who confirms what a feed says changes something too, because only that word brings a refund.
	const feedExpired = rail.Instant(math.MaxInt64)
	was, is := c.before.running(c.Now), after.running(c.Now)
	wasSaid, isSaid := c.before.running(feedExpired), after.running(feedExpired)

	var t rail.Ticket
	rows, _ := tx.Query(ctx, `
		SELECT id, from_stop, to_stop FROM seatgrid.tickets WHERE run_id = $1 AND seatgrid.is_valid(status) AND status <> 'exited'
		UNION ALL
		SELECT id, from_stop, to_stop FROM seatgrid.followed_tickets WHERE run_id = $1 AND seatgrid.is_live(status) AND status <> 'exited'`, c.Run)
	_, err = pgx.ForEachRow(rows, []any{&t.ID, &t.From, &t.To}, func() error {
		if rideDiffers(&t, was, is) || rideDiffers(&t, wasSaid, isSaid) {
			changed = append(changed, t.ID)
		}
		return nil
	})
	return changed, err
}

func rideDiffers(t *rail.Ticket, a, b *running.Run) bool {
	return a.Serves(t.From, t.To) != b.Serves(t.From, t.To) ||
		a.DepartureDelay(t.From) != b.DepartureDelay(t.From) || a.ArrivalDelay(t.To) != b.ArrivalDelay(t.To)
}
