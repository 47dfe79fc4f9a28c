package listener

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	// blockersEvery is how often a slot that is slow to be created asks who is holding it up.
	blockersEvery = 2 * time.Second
	// maxBlocked is how long Checkpoint waits for other sessions' open transactions.
	maxBlocked = 30 * time.Second
)

// Horizon says which finished rides a checkpoint may leave out.
type Horizon struct {
	// Now is the railway's time.
	Now rail.Instant
	// FirstDay is the first service day that the checkpoint holds.
	FirstDay rail.Date
	// Ended is a time by which every ride of an earlier service day had ended.
	Ended rail.Instant
}

// Snapshots reads a source's tables into checkpoints.
//
// A checkpoint is of use only if it is known which transactions of the stream it includes. Postgres
// gives that guarantee for the snapshot that it exports when it creates a replication slot: the
// snapshot holds exactly the commits before the slot's first LSN. So every snapshot creates a slot.
type Snapshots struct {
	Source *source.DB
	// Journal is that of Source.
	Journal   state.Journal
	Key       rail.DocumentKey
	Placement Placement
	Horizon   func() Horizon
}

// newSlot describes the slot that a snapshot creates.
type newSlot struct {
	name string
	// temporary makes Postgres drop the slot when its connection ends.
	temporary bool
	// blocked is called every few seconds while open transactions hold up the slot's creation. An
	// error from it abandons the snapshot.
	blocked func(cause string) error
}

// Checkpoint stores the tables as they stand now, at a position of the running stream. Any node may
// call it, but some node's listener must be writing the journal.
func (s *Snapshots) Checkpoint(ctx context.Context) (state.Checkpoint, error) {
	headBefore, err := s.Journal.Head(ctx)
	if err != nil {
		return state.Checkpoint{}, err
	}
	if headBefore.LSN == 0 {
		return state.Checkpoint{}, errors.New("the first snapshot is not done yet")
	}
	conn, err := s.Source.Replication(ctx)
	if err != nil {
		return state.Checkpoint{}, err
	}
	defer source.Hangup(conn)
	began := time.Now()
	checkpoint, err := s.take(ctx, conn, newSlot{
		name:      "seatgrid_checkpoint_" + strings.ToLower(rand.Text()),
		temporary: true,
		blocked: func(cause string) error {
			if time.Since(began) > maxBlocked {
				return errors.New(cause)
			}
			return nil
		},
	})
	if err != nil {
		return checkpoint, err
	}
	checkpoint.Position, err = s.lastPositionAt(ctx, headBefore, checkpoint.Position.LSN)
	if err != nil {
		return checkpoint, errors.Join(err, s.Journal.DeleteCheckpoints(ctx, checkpoint.ID))
	}
	return checkpoint, s.Journal.FinishCheckpoint(ctx, checkpoint)
}

// lastPositionAt returns the position of the last transaction that ends at or before an LSN. It
// searches the journal from an earlier position, and waits until the journal has passed the LSN.
func (s *Snapshots) lastPositionAt(ctx context.Context, from rail.Position, lsn uint64) (rail.Position, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("the journal is not advancing; see `seatgrid status`"))
	defer cancel()
	last := from
	err := cdc.Follow(ctx, s.Source, from, func(at rail.Position, _ cdc.Changes) error {
		if at.LSN > lsn {
			return cdc.ErrStop
		}
		if at.Part == 0 {
			last = at
		}
		return nil
	})
	return last, err
}

// take creates a slot, and stores the snapshot at its start as an unfinished checkpoint. The
// checkpoint's position has only an LSN. The caller completes it, and finishes the checkpoint.
func (s *Snapshots) take(ctx context.Context, conn *pgconn.PgConn, slot newSlot) (state.Checkpoint, error) {
	created, err := s.createSlot(ctx, conn, slot)
	if err != nil {
		return state.Checkpoint{}, fmt.Errorf("create a replication slot on %s: %w", s.Source.Name, err)
	}
	lsn, err := pglogrepl.ParseLSN(created.ConsistentPoint)
	if err != nil {
		return state.Checkpoint{}, err
	}
	horizon := s.Horizon()
	writer, err := s.Journal.StartCheckpoint(ctx, horizon.Ended)
	if err != nil {
		return state.Checkpoint{}, err
	}
	defer writer.Close()
	err = s.copyTables(ctx, created.SnapshotName, horizon.FirstDay, writer)
	if err == nil {
		err = writer.Flush(ctx)
	}
	if err != nil {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = s.Journal.DeleteCheckpoints(cleanup, writer.ID) // if this fails, cdc.Prune removes it later
		return state.Checkpoint{}, fmt.Errorf("snapshot of %s: %w", s.Source.Name, err)
	}
	return state.Checkpoint{ID: writer.ID, Position: rail.Position{LSN: uint64(lsn)}, Horizon: horizon.Ended}, nil
}

// createSlot has to wait until every transaction that has written anything has ended. Meanwhile it
// reports whose those are.
func (s *Snapshots) createSlot(ctx context.Context, conn *pgconn.PgConn, slot newSlot) (pglogrepl.CreateReplicationSlotResult, error) {
	var created pglogrepl.CreateReplicationSlotResult
	group, ctx := errgroup.WithContext(ctx)
	waiting, stopWaiting := context.WithCancel(ctx)
	group.Go(func() (err error) {
		defer stopWaiting()
		created, err = pglogrepl.CreateReplicationSlot(ctx, conn, slot.name, "pgoutput", pglogrepl.CreateReplicationSlotOptions{
			Temporary: slot.temporary, Mode: pglogrepl.LogicalReplication, SnapshotAction: "EXPORT_SNAPSHOT",
		})
		return err
	})
	group.Go(func() error {
		for pace.Sleep(waiting, blockersEvery) {
			blockers, _ := s.Source.Blockers(waiting, conn.PID()) // a failure costs only the report
			if blockers == "" {
				continue
			}
			if err := slot.blocked("the snapshot waits for " + blockers); err != nil {
				return err
			}
		}
		return nil
	})
	err := group.Wait()
	return created, err
}

// copyTables reads the tables in one goroutine while it writes their chunks in another.
func (s *Snapshots) copyTables(ctx context.Context, snapshot string, firstDay rail.Date, writer *state.CheckpointWriter) error {
	group, ctx := errgroup.WithContext(ctx)
	p := newPartitioner(ctx, s.Placement, s.Key)
	group.Go(func() error { return p.writeChunks(writer) })
	group.Go(func() error {
		defer close(p.full)
		recent := " WHERE service_date >= '" + firstDay.String() + "'"
		err := s.Source.ReadSnapshot(ctx, snapshot, append([]source.SnapshotQuery{
			{SQL: edition.selectSQL(), Row: p.addEdition},
			{SQL: runs.selectSQL() + recent, Row: p.addRun},
			{SQL: tickets.selectSQL() + recent, Row: p.addTicket},
		}, p.followedQueries(firstDay)...))
		if err != nil {
			return err
		}
		return p.flushAll()
	})
	return group.Wait()
}
