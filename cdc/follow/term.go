package follow

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/upstream"
	"github.com/seatgrid/seatgrid/cdc/pgoutput"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	reportEvery = 100 * time.Millisecond
	// longestRest bounds the pause after a failed scan.
	longestRest = time.Minute
	// maxStuckWAL is how much WAL the slot may keep on the railway's disk while a fault holds the follower up.
	maxStuckWAL = 1 << 30
)

// term is one tenure of a database's lease. Any failure ends it, and the next term finds out what is left to do
// from the mirror and the slot. So every kind of recovery takes the same path as a node's first start.
type term struct {
	service  *Service
	database upstream.Database
	lease    *mirror.Lease
	log      *slog.Logger

	progress scanProgress
	// proved is set once the term has written that the mirror is complete.
	proved atomic.Bool
	// loadBegan is zero unless a load has begun to read rows.
	loadBegan time.Time

	mu sync.Mutex
	// report lacks the figures in progress.
	report mirror.Report
}

// start is where a session begins.
type start struct {
	plan *plan
	// after is a point of the railway's WAL. The mirror has every commit before it, except in the suspects.
	after    uint64
	suspects []mirror.Key
	done     upkeepDone
}

// upkeepDone says how far the work beside the stream has come. The fields are as in mirror.Progress.
type upkeepDone struct {
	tried   rail.Edition
	scanned rail.Version
	rescans int64
}

// serve follows the database until that fails, and records why. It always returns an error.
func (t *term) serve(ctx context.Context) error {
	t.report.Phase = mirror.Starting
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return t.lease.Renew(ctx) })
	group.Go(func() error {
		if err := t.takeOver(ctx); err != nil {
			return err
		}
		group.Go(func() error { return t.keepReporting(ctx) })
		err := mapping.SafeError(t.follow(ctx))
		if ctx.Err() == nil && !errors.Is(err, errResigned) {
			t.recordFailure(ctx, err)
		}
		return err
	})
	return group.Wait()
}

// takeOver adds the database to any source that lacks it, as one does that is new or was restored.
func (t *term) takeOver(ctx context.Context) error {
	if err := t.lease.TakeOver(ctx, t.service.config.Node); !errors.Is(err, mirror.ErrUnknown) {
		return err
	}
	_, m, err := t.service.storedMapping(ctx, 0)
	if err != nil {
		return err
	}
	if err := t.service.announce(ctx, m); err != nil {
		return err
	}
	return t.lease.TakeOver(ctx, t.service.config.Node)
}

// recordFailure keeps the lease for a while after a failed load, so that the nodes do not take turns to
// read the railway's tables in vain.
func (t *term) recordFailure(ctx context.Context, failure error) {
	t.setPhase(mirror.Starting)
	recording, cancel := context.WithTimeout(ctx, ownTimeout)
	defer cancel()
	err := errors.Join(t.lease.SetFault(recording, failure.Error()), t.lease.Report(recording, t.currentReport()))
	if t.needsLoad(failure) {
		err = errors.Join(err, t.lease.Doubt(recording))
	}
	if err != nil {
		t.log.Debug("cannot record the follower's fault", "error", err)
	}
	if !t.loadBegan.IsZero() && !t.proved.Load() {
		t.rest(ctx, time.Since(t.loadBegan))
	}
}

// needsLoad reports whether the slot's stream should be given up after a failure.
func (t *term) needsLoad(failure error) bool {
	stuck := !t.proved.Load() && t.currentReport().RetainedWALBytes > maxStuckWAL
	return stuck || errors.Is(failure, upstream.ErrCatalogChanged) || errors.Is(failure, pgoutput.ErrMalformed)
}

// rest pauses after a scan that has failed, for a few times as long as that took, or until the mapping changes.
func (t *term) rest(ctx context.Context, worked time.Duration) {
	m := t.service.mapping.Load()
	until := time.Now().Add(min(3*worked, longestRest))
	for alive := true; alive && time.Now().Before(until) && t.service.mapping.Load() == m; {
		alive = pace.Sleep(ctx, min(time.Until(until), mappingEvery))
	}
}

// follow runs one session for each mapping. It always returns an error.
func (t *term) follow(ctx context.Context) error {
	conn, err := t.database.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Hangup()
	if err := conn.EndOtherSessions(ctx); err != nil {
		return err
	}
	next, err := t.resumeOrLoad(ctx, conn)
	for err == nil {
		next, err = t.runSession(ctx, conn, next)
	}
	return err
}

func (t *term) resumeOrLoad(ctx context.Context, conn *upstream.Conn) (*start, error) {
	stored, err := t.lease.Stored(ctx)
	if err != nil {
		return nil, err
	}
	slot, err := conn.Slot(ctx)
	if err != nil {
		return nil, err
	}
	t.changeReport(func(r *mirror.Report) { r.RetainedWALBytes = slot.RetainedBytes })
	if stored.Lineage == "" {
		// The slot is of no more use, and would keep WAL for as long as a fault holds up the load.
		if err := conn.DropSlot(ctx); err != nil {
			return nil, err
		}
	}
	p, err := t.service.newPlan(ctx, conn, t.service.mapping.Load())
	if err != nil {
		return nil, err
	}
	reason := reasonToLoad(stored, slot, p, conn.Server)
	if reason == "" {
		done := upkeepDone{tried: stored.Tried, scanned: stored.Scanned, rescans: stored.RescansDone}
		return &start{plan: p, after: stored.LSN, done: done}, nil
	}
	t.log.Info("loading the followed database", "reason", reason)
	var fault string
	if stored.Loaded() {
		fault = "it is being loaded again, because " + reason
	}
	if err := t.lease.SetFault(ctx, fault); err != nil {
		return nil, err
	}
	loading, cancel := t.service.untilReplaced(ctx, p.mapping)
	defer cancel()
	next, err := t.load(loading, conn, p, stored)
	if err != nil && loading.Err() != nil {
		t.loadBegan = time.Time{} // the new mapping's load need not wait
		return nil, errReloaded
	}
	return next, err
}

// reasonToLoad returns "" if the slot's stream is enough to bring the mirror up to date.
func reasonToLoad(stored mirror.Stored, slot upstream.Slot, p *plan, server upstream.Server) string {
	switch {
	case !stored.Loaded():
		return "it is new"
	case stored.Lineage == "":
		return "a watched table or its publication was truncated or altered, or following was interrupted"
	case !slot.Usable:
		return "its replication slot is lost"
	case !strings.HasPrefix(stored.Lineage, string(server)+" "):
		return "its server has restarted or been replaced"
	case stored.Lineage != p.lineage:
		return "the mapping, a watched table or its publication has changed"
	case slot.Confirmed > stored.LSN:
		return "its replication slot has moved past what seatgrid's own database holds"
	}
	return ""
}

// load makes a new slot and then scans. The stream brings whatever is committed after the slot's start, so the scan
// needs no single snapshot, and holds none open for longer than one part takes.
func (t *term) load(ctx context.Context, conn *upstream.Conn, p *plan, stored mirror.Stored) (*start, error) {
	placer, err := t.service.newPlacer(ctx, p.mapping)
	if err != nil {
		return nil, err
	}
	if err := t.lease.Doubt(ctx); err != nil {
		return nil, err
	}
	t.setPhase(mirror.Waiting)
	if err := conn.DropSlot(ctx); err != nil {
		return nil, err
	}
	if err := conn.CreateSlot(ctx); err != nil {
		return nil, err
	}
	next := &start{plan: p, done: upkeepDone{tried: placer.edition(), scanned: placer.catalog.Version, rescans: stored.RescansAsked}}
	next.after, err = conn.Settle(ctx)
	if err != nil {
		return nil, err
	}
	t.setPhase(mirror.Loading)
	t.loadBegan = time.Now()
	s := &scan{conn: conn, mirror: t.lease.Mirror, plan: p, placer: placer, progress: &t.progress}
	if stored.Loaded() {
		next.suspects, err = s.run(ctx)
	} else {
		next.suspects, err = s.runCopying(ctx, t.lease)
	}
	return next, err
}

func (t *term) changeReport(change func(*mirror.Report)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.report)
}

func (t *term) setPhase(phase mirror.Phase) {
	t.changeReport(func(r *mirror.Report) { r.Phase = phase })
}

func (t *term) currentReport() mirror.Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	report := t.report
	if report.Phase == mirror.Loading || report.Phase == mirror.Reloading {
		report.RowsRead = t.progress.read.Load()
		report.RowsExpected = max(t.progress.expected.Load(), report.RowsRead)
	}
	return report
}

// keepReporting stores the report whenever it has changed, until ctx ends or that fails.
func (t *term) keepReporting(ctx context.Context) error {
	var stored mirror.Report
	for pace.Sleep(ctx, reportEvery) {
		report := t.currentReport()
		if report == stored {
			continue
		}
		if err := t.lease.Report(ctx, report); err != nil {
			return err
		}
		stored = report
	}
	return context.Cause(ctx)
}
