package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// maxDays is the longest sale window.
const maxDays = 400

// defaultDays is how many days a first import opens, unless it is told otherwise.
const defaultDays = 15

// Options says what an import changes besides the feed. A nil Plan or Days stays as it is stored.
type Options struct {
	// Plan is the built-in plan on a first import.
	Plan *plan.Plan
	// First, if nil, is today, or the stored first day if that is still to come.
	First *rail.Date
	// Days is defaultDays on a first import.
	Days *int
	// Progress counts runs written.
	Progress func(done, total int64)
}

// Import stores a feed as the next version, and opens its runs. It also returns the timetable that it
// built, whose notes the caller may show.
func (im Importer) Import(ctx context.Context, feed *timetable.Feed, options Options) (summary *Summary, tt *timetable.Timetable, err error) {
	// The lock keeps the stored plan from changing between reading it and storing the next version.
	err = im.first.WithLock(ctx, importLock, func() error {
		salesPlan, stored := plan.Default(), Window{Days: defaultDays}
		current, err := im.Catalog(ctx, nil)
		if err == nil {
			salesPlan, stored = current.Timetable.Plan(), current.Window
		} else if !errors.Is(err, ErrNoTimetable) {
			return err
		}
		tt, err = timetable.Build(feed, cmp.Or(options.Plan, salesPlan), len(im.cluster.Sources))
		if err != nil && options.Plan == nil {
			return fmt.Errorf("%w\nthe stored plan does not fit this feed, so nothing was changed; give --plan", err)
		}
		if err != nil {
			return fmt.Errorf("%w\nnothing was changed", err)
		}
		window, err := im.importWindow(ctx, options, tt, stored)
		if err != nil {
			return err
		}
		summary, err = im.writeVersion(ctx, tt, window, options.Progress)
		return err
	})
	return summary, tt, err
}

func (im Importer) importWindow(ctx context.Context, o Options, tt *timetable.Timetable, stored Window) (Window, error) {
	first, days := stored.First, stored.Days
	if o.First != nil {
		first = *o.First
	} else {
		today, err := im.today(ctx, tt.Zone)
		if err != nil {
			return Window{}, err
		}
		first = max(first, today)
	}
	if o.Days != nil {
		days = *o.Days
	}
	if err := checkDays(days); err != nil {
		return Window{}, err
	}
	window := windowFrom(first, days)
	for range tt.Runs(window.First, window.Last) {
		return window, nil // one run is enough
	}
	// Importing it would take every run off sale.
	return Window{}, noRunsError(tt, window)
}

func checkDays(days int) error {
	if days < 1 || days > maxDays {
		return fmt.Errorf("cannot open %d days; give --days from 1 to %d", days, maxDays)
	}
	return nil
}

// ImportTimetable makes tt the next version and opens its runs for a number of days. progress, if not nil,
// counts runs written. Nothing changes unless every source is ready to commit.
func (im Importer) ImportTimetable(ctx context.Context, tt *timetable.Timetable, first rail.Date, days int, progress func(done, total int64)) (summary *Summary, err error) {
	if err := checkDays(days); err != nil {
		return nil, err
	}
	err = im.first.WithLock(ctx, importLock, func() (err error) {
		summary, err = im.writeVersion(ctx, tt, windowFrom(first, days), progress)
		return err
	})
	return summary, err
}

// Replan imports the current feed and window under another plan.
func (im Importer) Replan(ctx context.Context, salesPlan *plan.Plan) (summary *Summary, err error) {
	err = im.first.WithLock(ctx, importLock, func() error {
		current, err := im.Catalog(ctx, nil)
		if err != nil {
			return err
		}
		tt, err := current.Timetable.Replan(salesPlan, len(im.cluster.Sources))
		if err != nil {
			return err
		}
		summary, err = im.writeVersion(ctx, tt, current.Window, nil)
		return err
	})
	return summary, err
}

func windowFrom(first rail.Date, days int) Window {
	return Window{First: first, Last: first + rail.Date(days) - 1, Days: days}
}
