package api

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// wakeEvery coalesces changes, so that a hot run wakes its watchers ten times a second at most.
const wakeEvery = 100 * time.Millisecond

// watcher is one open stream. A wake-up that finds another pending is dropped.
type watcher struct {
	wake chan struct{}
	runs []rail.RunID
}

// watchers knows which streams show which runs. Every node reads the whole change stream, so it
// hears of runs that it does not hold.
type watchers struct {
	done chan struct{}

	mu    sync.Mutex
	all   map[*watcher]struct{}
	byRun map[rail.RunID]map[*watcher]struct{}
	// changed and everything say whom to wake next.
	changed    map[rail.RunID]struct{}
	everything bool
	// applied is how far the stream has been read; announced is where it stood at the last waking.
	applied, announced grid.Positions
}

func newWatchers() *watchers {
	return &watchers{
		done: make(chan struct{}), all: map[*watcher]struct{}{},
		byRun: map[rail.RunID]map[*watcher]struct{}{}, changed: map[rail.RunID]struct{}{},
	}
}

// Applied tells the server of a batch that this node's copies now have.
func (s *Server) Applied(source rail.Source, batch cdc.Batch) {
	ws := s.watchers
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.applied[source] = batch.End; len(ws.all) == 0 {
		return
	}
	var change cdc.Change
	err := batch.Each(func(_ rail.Position, changes cdc.Changes) error { return changes.Each(&change, ws.note) })
	ws.everything = ws.everything || err != nil
}

func (ws *watchers) note(c *cdc.Change) {
	runs := [...]rail.RunID{c.Before.Run, c.After.Run}
	switch c.Op {
	case cdc.PutRun, cdc.DeleteRun:
		runs[0] = c.Run.ID
	case cdc.TruncateTickets, cdc.TruncateRuns, cdc.SetEdition:
		ws.everything = true
	}
	for _, run := range runs {
		if _, watched := ws.byRun[run]; watched {
			ws.changed[run] = struct{}{}
		}
	}
}

func (ws *watchers) touchAll() {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.everything = true
}

func (ws *watchers) run(ctx context.Context) {
	defer close(ws.done)
	for tick := time.Tick(wakeEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			ws.wakeChanged()
		}
	}
}

func (ws *watchers) wakeChanged() {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	wake := func(set map[*watcher]struct{}) {
		for w := range set {
			w.poke()
		}
	}
	if ws.announced = ws.applied; ws.everything {
		wake(ws.all)
	}
	for run := range ws.changed {
		wake(ws.byRun[run])
	}
	ws.everything = false
	clear(ws.changed)
}

func (w *watcher) poke() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// add returns nil when the node has as many watchers as it may.
func (ws *watchers) add(most int) *watcher {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if len(ws.all) >= most {
		return nil
	}
	w := &watcher{wake: make(chan struct{}, 1)}
	ws.all[w] = struct{}{}
	return w
}

func (ws *watchers) remove(w *watcher) {
	ws.follow(w, nil)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	delete(ws.all, w)
}

// follow makes w hear of the runs of these rides, and reports whether they are new to it.
func (ws *watchers) follow(w *watcher, rides []timetable.Ride) (changed bool) {
	if slices.EqualFunc(w.runs, rides, func(run rail.RunID, ride timetable.Ride) bool { return run == ride.Run }) {
		return false
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, run := range w.runs {
		if delete(ws.byRun[run], w); len(ws.byRun[run]) == 0 {
			delete(ws.byRun, run)
		}
	}
	w.runs = make([]rail.RunID, len(rides))
	for i, ride := range rides {
		if w.runs[i] = ride.Run; ws.byRun[ride.Run] == nil {
			ws.byRun[ride.Run] = map[*watcher]struct{}{}
		}
		ws.byRun[ride.Run][w] = struct{}{}
	}
	return true
}

// catchUp makes the next answer include every change that w may have been woken for or, if its
// runs are new, every change that it was too late to hear of.
func (ws *watchers) catchUp(p *parameters, sources int, newRuns bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	positions := &ws.announced
	if newRuns {
		positions = &ws.applied
	}
	for source := range sources {
		p.waitFor(source, positions[source])
	}
}

func (ws *watchers) len() int {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return len(ws.all)
}
