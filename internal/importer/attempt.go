package importer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// maxAttempts bounds the retries of an import that Postgres has rolled back.
const maxAttempts = 5

// writeVersion stores tt as the next version, and brings every source's runs in line with it. The caller
// must hold importLock.
func (im Importer) writeVersion(ctx context.Context, tt *timetable.Timetable, window Window, progress func(done, total int64)) (*Summary, error) {
	if window.First < 0 || rail.NewRunID(0, window.Last).Date() != window.Last {
		return nil, fmt.Errorf("cannot open %s to %s; dates run from 1970 to 2148, so check --from", window.First, window.Last)
	}
	for i := range tt.Trips {
		trip := &tt.Trips[i]
		if int(trip.Source) >= len(im.cluster.Sources) {
			return nil, fmt.Errorf("trip %q belongs in source %d, and the cluster has only %d; give every --db", trip.ID, trip.Source.Ordinal(), len(im.cluster.Sources))
		}
	}
	for tries := 1; ; tries++ {
		a := &attempt{importer: im, tt: withShapes(tt), progress: progress, summary: Summary{Window: window}}
		err := a.run(ctx)
		if err == nil && im.dryRun {
			return &a.summary, nil
		}
		if err == nil {
			return &a.summary, im.confirmVersion(ctx, a.summary.Version)
		}
		if source.SQLState(err) == pgerrcode.LockNotAvailable {
			return nil, fmt.Errorf("a transaction on tickets or runs stayed open for over %s; end it (see pg_stat_activity) and import again: %w", saleWait, err)
		}
		if tries == maxAttempts || !a.prepareRetry(ctx, err) {
			return nil, err
		}
	}
}

// attempt is one try at an import. It has a transaction in every source, and takes these steps:
//
//  1. Lock each source's edition, and choose the next version number (begin).
//  2. Read the existing runs, recognise them in the new timetable (identifyRuns), and swap consists (applySwaps).
//  3. Lock the runs that may change, and see which of them have tickets (lockChangingRuns).
//  4. Carry each of those into the new timetable as it was sold, unless it may change (keepSoldRuns).
//  5. Remove, rename, reshape and open runs (writeRuns), move tickets (moveTickets), and store the timetable.
//  6. Commit the first source, and then the others (commit).
//
// The first source's commit decides. If the process dies after it, Roll finds the other sources behind
// and imports the stored version again. A run that changes source is written there as "moving", which
// refuses sales until every source has committed.
type attempt struct {
	importer Importer
	// tt is the new timetable. Steps 2 and 4 replace it with an adjusted copy.
	tt       shapedTimetable
	progress func(done, total int64) // may be nil
	// sources is indexed by source number.
	sources []*sourceChange
	// firstTx is the transaction of sources[0].
	firstTx pgx.Tx
	summary Summary
}

func (a *attempt) run(ctx context.Context) error {
	defer a.rollBack(ctx)
	current, err := a.begin(ctx)
	if err != nil {
		return err
	}
	if err := a.reconcile(ctx, current); err != nil {
		return err
	}
	if a.importer.dryRun {
		a.preview(current)
		return a.moveTickets(ctx)
	}
	if err := a.writeRuns(ctx); err != nil {
		return err
	}
	if err := a.moveTickets(ctx); err != nil {
		return err
	}
	if err := a.storeTimetable(ctx); err != nil {
		return err
	}
	return a.commit(ctx)
}

// begin opens the transactions. It returns the current catalog, which is nil before the first import.
func (a *attempt) begin(ctx context.Context) (*Catalog, error) {
	for _, db := range a.importer.cluster.Sources {
		w, err := beginRunWriter(ctx, db)
		if err != nil {
			return nil, err
		}
		a.sources = append(a.sources, &sourceChange{db: db, writer: w})
		a.summary.Version = max(a.summary.Version, w.edition.Version+1)
	}
	a.firstTx = a.sources[0].writer.tx
	if err := a.importer.checkSources(ctx, a.firstTx); err != nil {
		return nil, err
	}
	current, err := a.importer.readCatalog(ctx, a.firstTx, newest, nil)
	if err != nil && !errors.Is(err, ErrNoTimetable) {
		return nil, err
	}
	if current != nil {
		// The editions are not enough: a row that was deleted by hand is restored with version 0.
		a.summary.Version = max(a.summary.Version, current.Version+1)
	}
	return current, nil
}

// rollBack ends the transactions that have not committed.
func (a *attempt) rollBack(ctx context.Context) {
	for _, c := range a.sources {
		c.writer.close(ctx)
	}
}

// reconcile adjusts the new timetable to the runs and tickets that exist: steps 2 to 4.
func (a *attempt) reconcile(ctx context.Context, current *Catalog) error {
	horizon := a.horizon(current)
	for _, c := range a.sources {
		if err := c.readRows(ctx, horizon); err != nil {
			return c.db.Wrap(err)
		}
	}
	doubts, err := a.identifyRuns(ctx, current, horizon)
	if err != nil {
		return err
	}
	if err := a.applySwaps(ctx, current, horizon); err != nil {
		return err
	}
	wanted := a.wantedRuns()
	for _, c := range a.sources {
		if err := c.lockChangingRuns(ctx, a.tt, wanted); err != nil {
			return c.db.Wrap(err)
		}
	}
	if err := a.refuseSkippedSales(current); err != nil {
		return err
	}
	if err := a.refuseDoubts(doubts); err != nil {
		return err
	}
	if err := a.keepSoldRuns(ctx, current); err != nil {
		return err
	}
	a.listRenamedTrips()
	return nil
}

func (a *attempt) storeTimetable(ctx context.Context) error {
	content, err := a.tt.MarshalBinary()
	if err != nil {
		return err
	}
	window := a.summary.Window
	_, err = a.firstTx.Exec(ctx, `INSERT INTO seatgrid.timetables (version, first_day, last_day, days, content) VALUES ($1, $2, $3, $4, $5)`,
		a.summary.Version, window.First.UTC(), window.Last.UTC(), window.Days, content)
	return a.importer.first.Wrap(err)
}

// prepareRetry removes the obstacle to another attempt if it can, and reports whether one is worth
// making. A deadlock with a sale of several runs needs no preparation. Where overlapping tickets
// block a rename, it swaps the exclusion rule for triggers, until `seatgrid migrate` restores it.
func (a *attempt) prepareRetry(ctx context.Context, err error) bool {
	for _, c := range a.sources {
		if c.db.SuspendSeatRule(ctx, c.writeErr) {
			return true
		}
	}
	return source.SQLState(err) == pgerrcode.DeadlockDetected
}

// commit goes on to the end even if ctx is cancelled, because stopping half-way is the worst outcome.
func (a *attempt) commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := a.firstTx.Commit(ctx); err != nil {
		return a.importer.first.Wrap(err)
	}
	var err error
	for _, c := range a.sources[1:] {
		err = errors.Join(err, c.db.Wrap(c.writer.tx.Commit(ctx)))
	}
	for _, c := range a.sources {
		if err == nil && c.hasMoving {
			// Only now has every moving run been removed from its former source, so that it can go on sale.
			_, err = c.db.Pool.Exec(ctx, `SET LOCAL seatgrid.importing = 'on'; UPDATE seatgrid.runs SET moving = false WHERE moving`)
			err = c.db.Wrap(err)
		}
	}
	if err != nil {
		return fmt.Errorf("version %d has not reached every database; a running node will finish the import, or you can repeat it: %w", a.summary.Version, err)
	}
	return nil
}

// wantedRuns returns the new timetable's runs in the window.
func (a *attempt) wantedRuns() runSet {
	wanted := runSet{}
	for id := range a.tt.Runs(a.summary.Window.First, a.summary.Window.Last) {
		wanted[id] = true
	}
	return wanted
}

// horizon returns the day before which every run is long over, by the real clock and by that of
// either window. No query or gate can meet such a run, so the new version need not carry it.
func (a *attempt) horizon(current *Catalog) rail.Date {
	const slackDays = 4 // for time zones, and for tickets that are looked up after the ride
	today := min(a.summary.Window.First, rail.DateOf(time.Now()))
	longest := a.tt.LongestTrip()
	if current != nil {
		today = min(today, current.Window.Last+1-rail.Date(current.Window.Days))
		longest = max(longest, current.Timetable.LongestTrip())
	}
	return today - rail.Date(longest/(24*time.Hour)) - slackDays
}

// confirmVersion returns once every source has a version of the timetable, and so have its standbys.
func (im Importer) confirmVersion(ctx context.Context, version rail.Version) error {
	for _, db := range im.cluster.Sources {
		var has bool
		err := db.QueryRowReplicated(ctx, `SELECT version >= $1 FROM seatgrid.edition`, version).Scan(&has)
		if err == nil && !has {
			err = errors.New("the database has gone back to an earlier version")
		}
		if err != nil {
			return fmt.Errorf("version %d may not survive a failover; repeat the import: %w", version, db.Wrap(err))
		}
	}
	return nil
}
