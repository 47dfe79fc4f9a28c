package follow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/upstream"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// roundEvery is the least time from the start of one round to the next. It bounds the queries that a busy
	// database is sent, however many changes it makes.
	roundEvery = 5 * time.Millisecond
	// backlogRows is how much of a backlog one round takes, so that the stream's changes do not wait for all of it.
	backlogRows = 10_000
	// importPatience is how long the sources may disagree about the timetable before that is reported as a fault.
	importPatience = 30 * time.Second
)

// rounds moves the mirror from one snapshot of the railway's database to the next. A round has these steps:
//
//  1. Take the newest marks, if there are any.
//  2. Open a snapshot of the railway's database.
//  3. Wait until the stream has brought every commit that the snapshot sees, and take their keys. A commit
//     that it does not see yet stays in the queue.
//  4. Read the affected tickets in that snapshot, and place them.
//  5. Check that no DDL has hidden anything.
//  6. Write the tickets in one transaction for each source, and with them that they are complete up to the marks.
//
// So a source's tickets are always those of one moment, and a transaction of the railway's is never seen in part.
// The exception is a round with more than upstream.MaxChanges to do. It writes a part, and claims no completeness.
type rounds struct {
	*session
	conn   *upstream.Conn
	placer *placer

	// changes were taken from the queue, and have not been written.
	changes []upstream.Change
	// suspects must all be written before the mirror is complete. The backlog need not be.
	suspects []mirror.Key
	backlog  []backlog
	done     upkeepDone
	// unproven are the marks that were taken, until a round has written them.
	unproven []rail.Position

	// settled is a point of the WAL before which every commit is in the mirror. unsettled is the snapshot
	// whose Flushed will be the next such point.
	settled   uint64
	unsettled *upstream.Snapshot
	// written has the tickets that were written during a reload, which the scan for the new mapping may have passed.
	written map[mirror.Key]bool
}

func (s *session) newRounds(ctx context.Context, control *upstream.Conn, from *start) (*rounds, error) {
	conn, err := control.Another(ctx)
	if err != nil {
		return nil, err
	}
	if err := conn.PreferIndexes(ctx); err != nil {
		conn.Hangup()
		return nil, err
	}
	return &rounds{session: s, conn: conn, suspects: from.suspects, done: from.done, settled: from.after, written: map[mirror.Key]bool{}}, nil
}

// run does rounds until one fails, or until it can return the start of a new mapping's session.
func (r *rounds) run(ctx context.Context) (*start, error) {
	lastWritten := time.Now()
	for {
		began := time.Now()
		select {
		case next := <-r.reloaded:
			next.suspects = slices.AppendSeq(next.suspects, maps.Keys(r.written))
			// From here on the mirror is under neither mapping, until the next session has written its progress.
			return next, r.lease.Doubt(ctx)
		case more := <-r.backlogs:
			r.backlog = append(r.backlog, more)
		default:
		}
		if r.resigning.Load() {
			return nil, errResigned
		}
		err := r.round(ctx)
		if errors.Is(err, mirror.ErrTryAgain) && time.Since(lastWritten) < importPatience {
			pace.Sleep(ctx, 10*roundEvery)
			err = r.service.config.RefreshCatalog(ctx)
		} else {
			lastWritten = time.Now()
		}
		if err != nil {
			return nil, err
		}
		if !r.hasWork() {
			r.work.Wait(ctx, heartbeatEvery)
		}
		if !pace.Sleep(ctx, roundEvery-time.Since(began)) {
			return nil, context.Cause(ctx)
		}
	}
}

func (r *rounds) hasWork() bool {
	return len(r.changes)+len(r.suspects)+len(r.backlog)+len(r.unproven) > 0 || r.marks.Load() != nil || r.queue.Pending()
}

func (r *rounds) round(ctx context.Context) error {
	if err := r.useNewestEdition(ctx); err != nil {
		return err
	}
	if !r.hasWork() {
		return nil
	}
	if marks := r.marks.Swap(nil); marks != nil {
		r.unproven = *marks
	}
	snapshot, err := r.conn.Begin(ctx)
	if err != nil {
		return err
	}
	changes, complete, err := r.queue.Take(ctx, r.conn, snapshot)
	if err != nil {
		return err
	}
	r.service.changes.Add(uint64(len(changes)))
	r.changes = append(r.changes, changes...)
	if !complete && len(changes) == 0 {
		return r.conn.End(ctx)
	}

	suspects := r.suspects[:min(len(r.suspects), upstream.MaxChanges)]
	complete = complete && len(suspects) == len(r.suspects)
	proving := complete && r.unproven != nil
	backlogged, backlogLeft, done := r.splitBacklog()
	rows, err := r.read(ctx, slices.Concat(suspects, backlogged), proving)
	if err != nil {
		return err
	}
	var progress *mirror.Progress
	if proving {
		progress = r.progressAt(snapshot, done)
	}
	if err := r.write(ctx, rows, progress); err != nil {
		return err
	}
	r.changes = nil
	r.suspects = r.suspects[len(suspects):]
	r.backlog = backlogLeft
	r.done = done
	return nil
}

// useNewestEdition tries every problem again when the timetable has changed or a day has opened.
func (r *rounds) useNewestEdition(ctx context.Context) error {
	if r.placer != nil && r.placer.catalog == r.service.config.Catalog() {
		return nil
	}
	first := r.placer == nil
	var err error
	r.placer, err = r.service.newPlacer(ctx, r.plan.mapping)
	if err != nil {
		return err
	}
	edition := r.placer.edition()
	if first && edition == r.done.tried {
		return nil
	}
	problems, err := r.lease.Problems(ctx)
	if err != nil {
		return fmt.Errorf("list the problems: %w", err)
	}
	r.backlog = append(r.backlog, backlog{keys: problems, finish: func(done *upkeepDone) { done.tried = edition }})
	return nil
}

// splitBacklog returns this round's share of the backlog, with what is left and what is done once that is written.
func (r *rounds) splitBacklog() (keys []mirror.Key, left []backlog, done upkeepDone) {
	if len(r.backlog) == 0 {
		return nil, nil, r.done
	}
	done = r.done
	head := r.backlog[0]
	if len(head.keys) > backlogRows {
		left = slices.Clone(r.backlog)
		left[0].keys = head.keys[backlogRows:]
		return head.keys[:backlogRows], left, done
	}
	if head.finish != nil {
		head.finish(&done)
	}
	return head.keys, r.backlog[1:], done
}

// read returns the tickets that the changes affect, and some others. It ends the snapshot.
func (r *rounds) read(ctx context.Context, others []mirror.Key, checkCatalog bool) ([]mirror.Row, error) {
	reader := newRowReader(r.conn, r.plan, r.placer, len(r.changes)+len(others))
	reader.want(others...)
	if err := reader.readAffected(ctx, r.lease, r.changes); err != nil {
		return nil, err
	}
	if checkCatalog {
		if err := r.conn.CheckCatalog(ctx, r.plan.catalog); err != nil {
			return nil, err
		}
	}
	return reader.rows, r.conn.EndRead(ctx, r.plan.catalog)
}

// progressAt is for a round that brings the mirror to a snapshot in full.
func (r *rounds) progressAt(snapshot *upstream.Snapshot, done upkeepDone) *mirror.Progress {
	if r.unsettled == nil {
		r.unsettled = snapshot
	}
	if snapshot.Settles(r.unsettled) {
		r.settled = max(r.settled, min(r.unsettled.Flushed, r.queue.Reached()))
		r.unsettled = snapshot
	}
	return &mirror.Progress{
		Marks: r.unproven, Trains: r.plan.mapping.Trains, Tried: done.tried, Rescans: done.rescans,
		Checkpoint: mirror.Checkpoint{Lineage: r.plan.lineage, LSN: r.settled, Scanned: done.scanned},
	}
}

func (r *rounds) write(ctx context.Context, rows []mirror.Row, progress *mirror.Progress) error {
	if len(rows) == 0 && progress == nil {
		return nil
	}
	err := r.lease.Write(ctx, r.placer.catalog.Version, rows, progress)
	reloading := r.reloading.Load()
	if reloading {
		for i := range rows {
			r.written[rows[i].Key] = true
		}
	} else {
		clear(r.written)
	}
	if err != nil || progress == nil {
		return err
	}
	r.unproven = nil
	r.proved.Store(true)
	// The next session of a reload starts from before the scan, so the slot has to stay there.
	if !reloading {
		r.acknowledged.Store(progress.LSN)
	}
	return nil
}
