// Package watch knows which open availability streams show which runs, and wakes a stream when one
// of its runs changes. It holds no answers: a stream that is woken counts its seats again.
//
// Every node reads the whole change stream and passes it to [Registry.Applied], so it hears of runs
// that it holds no copy of. The copy that answers may be on another node, and behind this one. To
// miss no change, a stream goes through these steps:
//
//  1. [Registry.Add] gives it a [Watcher].
//  2. It counts at or after [Registry.WokenAt], so that it sees whatever it was woken for.
//  3. It gives the answer's rides to [Registry.Follow]. If their runs are new to it, one of them may
//     have changed before it was following, so it counts again at or after [Registry.AppliedAt].
//  4. It sends the answer, waits for [Watcher.Woken], and goes back to step 2.
package watch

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

// wakeEvery coalesces changes, so that a busy run wakes its watchers ten times a second at most.
const wakeEvery = 100 * time.Millisecond

// Watcher is one open stream. Only that stream's goroutine may use it.
type Watcher struct {
	// woken holds one wake-up at most. Another that finds it pending is dropped.
	woken chan struct{}
	runs  []rail.RunID
}

// Woken receives a value after one of the watcher's runs has changed.
func (w *Watcher) Woken() <-chan struct{} { return w.woken }

type watcherSet map[*Watcher]struct{}

func (set watcherSet) wake() {
	for w := range set {
		select {
		case w.woken <- struct{}{}:
		default:
		}
	}
}

// Registry is a node's watchers. It is safe for concurrent use.
type Registry struct {
	stopped chan struct{}

	mu  sync.Mutex
	all watcherSet
	// byRun has no empty sets.
	byRun map[rail.RunID]watcherSet
	// changedRuns holds the watched runs that have changed since the last waking.
	changedRuns map[rail.RunID]struct{}
	// allChanged says that the next waking is for every watcher.
	allChanged bool
	// appliedAt is how far this node has read each source's changes. wokenAt is its value at the last waking.
	appliedAt, wokenAt grid.Positions
}

// NewRegistry returns a registry that wakes nobody until Run is called.
func NewRegistry() *Registry {
	return &Registry{
		stopped:     make(chan struct{}),
		all:         watcherSet{},
		byRun:       map[rail.RunID]watcherSet{},
		changedRuns: map[rail.RunID]struct{}{},
	}
}

// Run wakes watchers until ctx ends.
func (r *Registry) Run(ctx context.Context) {
	defer close(r.stopped)
	ticks := time.Tick(wakeEvery)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			r.wakeChanged()
		}
	}
}

// Stopped is closed when Run has returned. Streams must then end, because nothing will wake them.
func (r *Registry) Stopped() <-chan struct{} { return r.stopped }

func (r *Registry) wakeChanged() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.wokenAt = r.appliedAt
	if r.allChanged {
		r.all.wake()
	}
	for run := range r.changedRuns {
		r.byRun[run].wake()
	}
	r.allChanged = false
	clear(r.changedRuns)
}

// Applied takes note of a batch of changes that this node's copies now have.
func (r *Registry) Applied(source rail.Source, batch cdc.Batch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.appliedAt[source] = batch.End
	if len(r.all) == 0 {
		return
	}
	var change cdc.Change
	err := batch.Each(func(_ rail.Position, changes cdc.Changes) error { return changes.Each(&change, r.noteChange) })
	if err != nil {
		r.allChanged = true // a batch that cannot be read may have changed anything
	}
}

// noteChange is called with r.mu held.
func (r *Registry) noteChange(c *cdc.Change) {
	runs := [...]rail.RunID{c.Before.Run, c.After.Run}
	switch c.Op {
	case cdc.PutRun, cdc.DeleteRun:
		runs[0] = c.Run.ID
	case cdc.SetDisruption, cdc.ReviseRuns:
		r.allChanged = true // the run may come back into answers that did not list it
	case cdc.TruncateTickets, cdc.TruncateRuns, cdc.SetEdition:
		r.allChanged = true
	}
	for _, run := range runs {
		if _, watched := r.byRun[run]; watched {
			r.changedRuns[run] = struct{}{}
		}
	}
}

// WakeAll makes the next waking one for every watcher, as a new timetable needs.
func (r *Registry) WakeAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.allChanged = true
}

// Add returns a watcher that follows no run yet, or false if there are already limit watchers.
func (r *Registry) Add(limit int) (*Watcher, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.all) >= limit {
		return nil, false
	}
	w := &Watcher{woken: make(chan struct{}, 1)}
	r.all[w] = struct{}{}
	return w, true
}

// Remove forgets a watcher.
func (r *Registry) Remove(w *Watcher) {
	r.Follow(w, nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.all, w)
}

// Follow replaces a watcher's runs by those of the rides, and reports whether they differ.
func (r *Registry) Follow(w *Watcher, rides []timetable.Ride) (changed bool) {
	if slices.EqualFunc(w.runs, rides, func(run rail.RunID, ride timetable.Ride) bool { return run == ride.Run }) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, run := range w.runs {
		delete(r.byRun[run], w)
		if len(r.byRun[run]) == 0 {
			delete(r.byRun, run)
		}
	}
	w.runs = make([]rail.RunID, len(rides))
	for i, ride := range rides {
		w.runs[i] = ride.Run
		if r.byRun[ride.Run] == nil {
			r.byRun[ride.Run] = watcherSet{}
		}
		r.byRun[ride.Run][w] = struct{}{}
	}
	return true
}

// WokenAt returns positions that include every change for which any watcher has been woken.
func (r *Registry) WokenAt() grid.Positions {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.wokenAt
}

// AppliedAt returns positions that include every change that the registry has heard of.
func (r *Registry) AppliedAt() grid.Positions {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.appliedAt
}

// Len counts the watchers.
func (r *Registry) Len() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.all)
}
