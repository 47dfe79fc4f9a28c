package compute

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// ErrRevised says that runs have changed since a view was taken. Do the work again with a new view.
var ErrRevised = errors.New("the delays and cancellations that this node knew were out of date")

// Disruptions is one node's cache of every run that does not go as timetabled.
//
// A run's disruption lives in the grid with its seats. But a node needs all of them before it knows which
// runs to ask about: a train that should have left may still be on sale. So it works from this cache, and
// checks it afterwards, at no cost in calls:
//
//  1. [Disruptions.View] returns what the node knows.
//  2. The caller reads the grid. The read's stamp says when each source's disruptions last changed.
//  3. [Disruptions.Check] compares the two. If the view was older, it reads that source's disruptions
//     from the grid and returns [ErrRevised], and the caller starts again.
//
// A view that passes is as fresh as the read, so one stamp speaks for counts and delays alike.
type Disruptions struct {
	grid *grid.Grid
	view atomic.Pointer[DisruptionView]
	// loading has a lock for each source. They are channels, so that a caller can stop waiting.
	loading []chan struct{}
}

// DisruptionView is what a node knew of disruptions at one time. It never changes.
type DisruptionView struct {
	// Table is nil if every run goes as timetabled.
	Table *running.Table
	// until is the railway time at which a feed's report in Table expires.
	until   rail.Instant
	sources []sourceDisruptions
}

// sourceDisruptions is what was read from one source's copies.
type sourceDisruptions struct {
	entries []running.Entry
	// position is that of the oldest copy, and revised is the revision that caused the read.
	position, revised rail.Position
}

// NewDisruptions returns an empty cache.
func NewDisruptions(g *grid.Grid) *Disruptions {
	d := &Disruptions{grid: g}
	for range g.Sources() {
		d.loading = append(d.loading, make(chan struct{}, 1))
	}
	d.view.Store(&DisruptionView{until: math.MaxInt64, sources: make([]sourceDisruptions, g.Sources())})
	return d
}

// View returns what the node knows, as it holds at the railway time now.
func (d *Disruptions) View(now rail.Instant) *DisruptionView {
	view := d.view.Load()
	if now < view.until {
		return view
	}
	var entries []running.Entry
	for i := range view.sources {
		entries = append(entries, view.sources[i].entries...)
	}
	next := &DisruptionView{sources: view.sources}
	next.Table, next.until = running.NewTable(entries, now)
	d.view.CompareAndSwap(view, next) // if another caller was first, its view is at least as new
	return next
}

// Check returns nil if a view is as new as the copies that gave a stamp. Otherwise it brings the cache
// up to date, with the freshness that the read asked for, and returns ErrRevised.
func (d *Disruptions) Check(ctx context.Context, view *DisruptionView, stamp *grid.Stamp, fresh grid.Freshness) (err error) {
	for source := range rail.Source(len(view.sources)) {
		if !view.sources[source].olderThan(stamp, source) {
			continue
		}
		if err := d.load(ctx, source, stamp, fresh); err != nil {
			return err
		}
		err = ErrRevised
	}
	return err
}

// Refresh makes the cache as fresh as asked for, in every source that answers. It is for callers that
// have no read of their own to check a view against.
func (d *Disruptions) Refresh(ctx context.Context, now rail.Instant, fresh grid.Freshness) error {
	var read grid.Read
	read.Reset(Kind, fresh)
	for source := range rail.Source(len(d.loading)) {
		addProbe(&read, d.grid, source)
	}
	_ = d.grid.Ask(ctx, &read) // a source that does not answer is left out of the stamp
	if err := d.Check(ctx, d.View(now), &read.Stamp, fresh); !errors.Is(err, ErrRevised) {
		return err
	}
	return nil
}

// Keep follows this node's own copies until ctx ends, so that the cache stays current on a node that
// gets no queries. It makes no call while nothing changes.
func (d *Disruptions) Keep(ctx context.Context) {
	const every, timeout = 200 * time.Millisecond, 5 * time.Second
	for pace.Sleep(ctx, every) {
		for source := range rail.Source(len(d.loading)) {
			var stamp grid.Stamp
			_, local := warmCopy(d.grid, source)
			stamp.Positions[source], stamp.Revised[source] = local.Position, local.Revised
			if d.view.Load().sources[source].olderThan(&stamp, source) {
				attempt, cancel := context.WithTimeout(ctx, timeout)
				_ = d.load(attempt, source, &stamp, grid.Freshness{Edition: local.Edition}) // the next round, or a query, tries again
				cancel()
			}
		}
	}
}

// warmCopy returns one of this node's copies of a source, or an absent one. Its entries must not be read.
func warmCopy(g *grid.Grid, source rail.Source) (partition grid.Partition, found grid.Copy) {
	g.Copies(source).View(func(copies *grid.Copies) {
		for p := range grid.Partition(grid.Partitions) {
			if copies[p].Warm() {
				partition, found = p, copies[p]
				return
			}
		}
	})
	return partition, found
}

// addProbe makes a read's stamp speak for a source. Any copy will do, so it prefers one of this node's.
func addProbe(read *grid.Read, g *grid.Grid, source rail.Source) {
	partition, _ := warmCopy(g, source)
	read.Add(source, grid.Hash(partition), 0, askNothing|askSourceOnly)
}

// maxAhead is how far the cache may be ahead of a copy that answers. Beyond it, the cache is taken to
// come from before a wrong clock was put back, when no later revision would seem new to it.
const maxAhead = time.Minute

// olderThan reports whether a source's copies may know of a change that is not in s.
func (s *sourceDisruptions) olderThan(stamp *grid.Stamp, source rail.Source) bool {
	reached, revised := stamp.Positions[source], stamp.Revised[source]
	switch {
	case reached.Time == 0: // the source played no part
		return false
	case s.position.Time > reached.Time+maxAhead.Microseconds():
		return true
	case revised.Time == 0: // the copies come from a checkpoint without disruptions
		return s.revised.Time != 0 && s.position.Before(reached)
	}
	return s.position.Before(revised)
}

// load reads one source's disruptions from all its partitions, unless another caller just has.
func (d *Disruptions) load(ctx context.Context, source rail.Source, stamp *grid.Stamp, fresh grid.Freshness) (err error) {
	select {
	case d.loading[source] <- struct{}{}:
		defer func() { <-d.loading[source] }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if !d.view.Load().sources[source].olderThan(stamp, source) {
		return nil
	}
	loaded := sourceDisruptions{revised: stamp.Revised[source]}
	fresh.Latest = nil // the stamp is from after that position already
	fresh.After = make([]rail.Position, source+1)
	fresh.After[source] = stamp.Positions[source]
	if fresh.After[source].Before(loaded.revised) {
		fresh.After[source] = loaded.revised
	}
	var read grid.Read
	read.Reset(Kind, fresh)
	for p := range grid.Hash(grid.Partitions) {
		read.Add(source, p, 0, askDisrupted|askSourceOnly)
	}
	if err := d.grid.Ask(ctx, &read); err != nil {
		return err
	}
	loaded.position = read.Positions[source]
	for i := range read.Items {
		if loaded.entries, err = readDisrupted(loaded.entries, read.Result(i)); err != nil {
			return err
		}
	}
	d.store(source, loaded)
	return nil
}

// store replaces one source's part of the cache. The next call of View builds the table.
func (d *Disruptions) store(source rail.Source, loaded sourceDisruptions) {
	for {
		old := d.view.Load()
		next := &DisruptionView{until: math.MinInt64, sources: slices.Clone(old.sources)}
		next.sources[source] = loaded
		if d.view.CompareAndSwap(old, next) {
			return
		}
	}
}
