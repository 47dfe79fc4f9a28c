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

// MaxDays is the longest sale window.
const MaxDays = 400

const publishAttempts = 5

// Published is the summary of an import.
type Published struct {
	Version rail.Version
	Window  Window
	Runs    int // on sale in the window

	Opened, Reshaped, Removed int // a run that moves between sources is removed and opened
	Kept                      []KeptRun
	Renamed                   []RenamedTrip
}

// KeptRun is a run that has tickets, and so stays as it was against the new feed or plan.
type KeptRun struct {
	TripID string
	Date   rail.Date
	Reason string
	// Withdrawn says that the feed has dropped the run, so it is no longer on sale.
	Withdrawn bool
}

// Publish makes tt the next version and opens its runs for a number of days. progress, if not nil,
// counts runs written. Nothing changes unless every source is ready to commit.
func (im Importer) Publish(ctx context.Context, tt *timetable.Timetable, first rail.Date, days int, progress func(done, total int64)) (published *Published, err error) {
	if err := checkDays(days); err != nil {
		return nil, err
	}
	err = im.cluster.First().WithLock(ctx, importLock, func() (err error) {
		published, err = im.publish(ctx, tt, windowFrom(first, days), progress)
		return err
	})
	return published, err
}

// Replan publishes the current feed and window under another plan.
func (im Importer) Replan(ctx context.Context, plan *timetable.Plan) (published *Published, err error) {
	err = im.cluster.First().WithLock(ctx, importLock, func() error {
		current, err := im.Catalog(ctx, nil)
		if err != nil {
			return err
		}
		tt, err := current.Timetable.Replan(plan, len(im.cluster.Sources))
		if err != nil {
			return err
		}
		published, err = im.publish(ctx, tt, current.Window, nil)
		return err
	})
	return published, err
}

func windowFrom(first rail.Date, days int) Window {
	return Window{First: first, Last: first + rail.Date(days) - 1, Days: days}
}

// publish needs publishLock.
func (im Importer) publish(ctx context.Context, tt *timetable.Timetable, window Window, progress func(done, total int64)) (*Published, error) {
	if window.First < 0 || rail.NewRunID(0, window.Last).Date() != window.Last {
		return nil, fmt.Errorf("cannot open %s to %s; dates run from 1970 to 2148, so check --from", window.First, window.Last)
	}
	for i := range tt.Trips {
		if trip := &tt.Trips[i]; int(trip.Source) >= len(im.cluster.Sources) {
			return nil, fmt.Errorf("trip %q belongs in source %d, and the cluster has only %d; give every --db", trip.ID, trip.Source.Ordinal(), len(im.cluster.Sources))
		}
	}
	for attempt := 1; ; attempt++ {
		p := &publication{cluster: im.cluster, tt: newShaper(tt), progress: progress, Published: Published{Window: window}}
		err := p.run(ctx)
		switch state := source.SQLState(err); {
		case err == nil:
			return &p.Published, im.confirmVersion(ctx, p.Version)
		case state == pgerrcode.LockNotAvailable:
			return nil, fmt.Errorf("a transaction on tickets or runs stayed open for over %s; end it (see pg_stat_activity) and import again: %w", saleWait, err)
		case state != pgerrcode.DeadlockDetected || attempt == publishAttempts: // with a sale of several runs
			return nil, err
		}
	}
}

// publication is one attempt to publish.
type publication struct {
	Published
	cluster  *source.Cluster
	tt       shaper
	progress func(done, total int64)
	sources  []*revision
	first    pgx.Tx
}

func (p *publication) run(ctx context.Context) error {
	for _, source := range p.cluster.Sources {
		w, err := runsIn(source).writeRuns(ctx)
		if err != nil {
			return err
		}
		defer w.close(ctx)
		p.sources = append(p.sources, &revision{runWriter: w})
		p.Version = max(p.Version, w.edition.Version+1)
	}
	p.first = p.sources[0].tx
	if err := New(p.cluster).checkSources(ctx, p.first); err != nil {
		return err
	}
	current, err := New(p.cluster).readCatalog(ctx, p.first, newest, nil)
	if err != nil && !errors.Is(err, ErrNoTimetable) {
		return err
	}
	if current != nil { // an edition that was deleted has come back at version 0
		p.Version = max(p.Version, current.Version+1)
	}
	horizon := p.horizon(current)
	for _, r := range p.sources {
		if err := r.readRows(ctx, horizon); err != nil {
			return r.Wrap(err)
		}
	}
	doubts, err := p.identifyRuns(ctx, current, horizon)
	if err != nil {
		return err
	}
	wanted := p.wantedRuns()
	for _, r := range p.sources {
		if err := r.survey(ctx, p.tt, wanted); err != nil {
			return r.Wrap(err)
		}
	}
	if err := p.refuseDoubts(doubts); err != nil {
		return err
	}
	if err := p.keepSoldRuns(ctx, current); err != nil {
		return err
	}
	p.listRenamedTrips()
	if err := p.writeRuns(ctx); err != nil {
		return err
	}
	content, err := p.tt.MarshalBinary()
	if err != nil {
		return err
	}
	if _, err := p.first.Exec(ctx, `INSERT INTO seatgrid.timetables (version, first_day, last_day, days, content) VALUES ($1, $2, $3, $4, $5)`,
		p.Version, p.Window.First.UTC(), p.Window.Last.UTC(), p.Window.Days, content); err != nil {
		return p.cluster.First().Wrap(err)
	}
	return p.commit(ctx)
}

// commit goes on to the end even if ctx is cancelled, because stopping half-way is the worst outcome.
func (p *publication) commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := p.first.Commit(ctx); err != nil {
		return p.cluster.First().Wrap(err)
	}
	var err error
	for _, r := range p.sources[1:] {
		err = errors.Join(err, r.Wrap(r.tx.Commit(ctx)))
	}
	for _, r := range p.sources {
		if err == nil && r.receives {
			// Only now has every former source let go.
			_, err = r.Pool.Exec(ctx, `SET LOCAL seatgrid.importing = 'on'; UPDATE seatgrid.runs SET moving = false WHERE moving`)
			err = r.Wrap(err)
		}
	}
	if err != nil {
		return fmt.Errorf("version %d has not reached every database; a running node will finish the import, or you can repeat it: %w", p.Version, err)
	}
	return nil
}

func (p *publication) wantedRuns() runSet {
	wanted := runSet{}
	for id := range p.tt.Runs(p.Window.First, p.Window.Last) {
		wanted[id] = true
	}
	return wanted
}

// horizon returns the day before which every run is long over, by the real clock and by that of
// either window. No query or gate can meet such a run, so the new version need not carry it.
func (p *publication) horizon(current *Catalog) rail.Date {
	const slackDays = 4 // for time zones, and for tickets that are looked up after the ride
	today, longest := min(p.Window.First, rail.DateOf(time.Now())), p.tt.LongestTrip()
	if current != nil {
		today = min(today, current.Window.Last+1-rail.Date(current.Window.Days))
		longest = max(longest, current.Timetable.LongestTrip())
	}
	return today - rail.Date(longest/(24*time.Hour)) - slackDays
}

// confirmVersion returns once every source has a version of the timetable, and so have its standbys.
func (im Importer) confirmVersion(ctx context.Context, version rail.Version) error {
	for _, source := range im.cluster.Sources {
		var has bool
		err := source.QueryRowReplicated(ctx, `SELECT version >= $1 FROM seatgrid.edition`, version).Scan(&has)
		if err == nil && !has {
			err = errors.New("the database has gone back to an earlier version")
		}
		if err != nil {
			return fmt.Errorf("version %d may not survive a failover; repeat the import: %w", version, source.Wrap(err))
		}
	}
	return nil
}
