package follow

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/upstream"
	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	upkeepEvery = 250 * time.Millisecond
	// slotEvery is how often the slot's WAL is measured.
	slotEvery = 2 * time.Second
)

// keepUp does the work beside the rounds until that fails or ctx ends. done is what the session started with.
func (s *session) keepUp(ctx context.Context, control *upstream.Conn, done upkeepDone) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.keepRetrying(ctx) })
	group.Go(func() error { return s.keepMeasuring(ctx, control) })
	group.Go(func() error { return s.keepScanning(ctx, control, done) })
	return group.Wait()
}

// keepRetrying reads tickets again after a change to their run has unplaced them.
func (s *session) keepRetrying(ctx context.Context) error {
	for pace.Sleep(ctx, upkeepEvery) {
		keys, err := s.lease.Unplaced(ctx)
		if err != nil {
			return err
		}
		if len(keys) > 0 {
			s.hand(ctx, backlog{keys: keys})
		}
	}
	return context.Cause(ctx)
}

// hand gives the rounds a backlog, and returns once they have read it or ctx has ended.
func (s *session) hand(ctx context.Context, b backlog) {
	read := pace.NewSignal()
	finish := b.finish
	b.finish = func(done *upkeepDone) {
		if finish != nil {
			finish(done)
		}
		read.Raise()
	}
	select {
	case s.backlogs <- b:
	case <-ctx.Done():
	}
	select {
	case <-read:
	case <-ctx.Done():
	}
}

func (s *session) keepMeasuring(ctx context.Context, control *upstream.Conn) error {
	for alive := true; alive; alive = pace.Sleep(ctx, slotEvery) {
		// A cancelled query would close the connection, which the next session needs.
		slot, err := control.Slot(context.WithoutCancel(ctx))
		if err != nil {
			return err
		}
		s.changeReport(func(r *mirror.Report) { r.RetainedWALBytes = slot.RetainedBytes })
	}
	return context.Cause(ctx)
}

// keepScanning scans whenever that is due. A failed scan is a warning, because the rounds go on without it.
func (s *session) keepScanning(ctx context.Context, control *upstream.Conn, done upkeepDone) error {
	failures := pace.FailureLog{Log: s.log}
	checked := s.plan.mapping // the latest mapping that is known to read the same rows as the plan's
	for pace.Sleep(ctx, upkeepEvery) {
		began := time.Now()
		stored, err := s.lease.Stored(ctx)
		if err != nil {
			return err
		}
		m := s.service.mapping.Load()
		if m != checked && readingOf(m) == readingOf(checked) {
			checked = m
		}
		switch {
		case m != checked:
			err = s.reload(ctx, control, m, stored.RescansAsked)
			if err == nil {
				return nil
			}
		case s.service.config.Catalog().Version != done.scanned || stored.RescansAsked != done.rescans:
			done, err = s.rescan(ctx, control, done, stored.RescansAsked)
		case s.proved.Load() && s.service.shouldResign():
			s.resigning.Store(true)
		}
		if s.service.mapping.Load() != m {
			continue // the scan was abandoned, or its failure no longer matters
		}
		err = mapping.SafeError(err)
		failures.Note(ctx, "cannot read the followed database again, and will go on trying", err)
		s.changeReport(func(r *mirror.Report) {
			r.Phase = mirror.Following
			r.Warning = ""
			if err != nil {
				r.Warning = err.Error()
			}
		})
		if err != nil {
			s.rest(ctx, time.Since(began))
		}
	}
	return context.Cause(ctx)
}

// rescan compares every row under the same plan, which finds what a new timetable or damage has made wrong.
func (s *session) rescan(ctx context.Context, control *upstream.Conn, before upkeepDone, asked int64) (upkeepDone, error) {
	conn, err := control.Another(ctx)
	if err != nil {
		return before, err
	}
	defer conn.Hangup()
	suspects, after, err := s.scanBeside(ctx, conn, s.plan, asked)
	if err != nil {
		return before, err
	}
	s.hand(ctx, backlog{keys: suspects, finish: func(done *upkeepDone) {
		done.scanned = after.scanned
		done.rescans = after.rescans
	}})
	return after, nil
}

// reload prepares the session of a new mapping, while the rounds go on under the former one. That session's first
// round then writes all that differs, so answers change from one mapping to the other at once.
func (s *session) reload(ctx context.Context, control *upstream.Conn, m *mapping.Mapping, asked int64) (err error) {
	s.reloading.Store(true)
	defer func() { s.reloading.Store(err == nil) }()
	s.setPhase(mirror.Reloading)
	conn, err := control.Another(ctx)
	if err != nil {
		return err
	}
	defer conn.Hangup()
	next := &start{}
	next.plan, err = s.service.newPlan(ctx, conn, m)
	if err != nil {
		return err
	}
	next.after, err = conn.Settle(ctx)
	if err != nil {
		return err
	}
	next.suspects, next.done, err = s.scanBeside(ctx, conn, next.plan, asked)
	if err != nil {
		return err
	}
	s.reloaded <- next
	s.work.Raise()
	return nil
}

// scanBeside scans while the rounds go on. It returns the suspects, and what is done once they are written.
func (s *session) scanBeside(ctx context.Context, conn *upstream.Conn, p *plan, asked int64) ([]mirror.Key, upkeepDone, error) {
	placer, err := s.service.newPlacer(ctx, p.mapping)
	if err != nil {
		return nil, upkeepDone{}, err
	}
	ctx, cancel := s.service.untilReplaced(ctx, p.mapping)
	defer cancel()
	s.setPhase(mirror.Reloading)
	suspects, err := (&scan{conn: conn, mirror: s.lease.Mirror, plan: p, placer: placer, progress: &s.progress}).run(ctx)
	return suspects, upkeepDone{tried: placer.edition(), scanned: placer.catalog.Version, rescans: asked}, err
}
