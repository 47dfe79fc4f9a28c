package cdc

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

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// chunkBytes times the number of partitions is what a snapshot holds in memory.
const chunkBytes = 192 << 10

// Placement says which partition holds what, so that a node reads only its share of a checkpoint.
type Placement struct {
	Partitions int
	Run        func(rail.RunID) uint8
	Document   func(rail.DocumentHash) uint8
}

// Horizon says what a checkpoint may leave out.
type Horizon struct {
	Now rail.Instant
	// Every ride of a service day before FirstDay had ended by Ended.
	Ended    rail.Instant
	FirstDay rail.Date
}

// Snapshots reads a source's tables into checkpoints.
type Snapshots struct {
	Source    *source.DB
	Key       rail.DocumentKey
	Placement Placement
	Horizon   func() Horizon
}

// Checkpoint stores the tables as they stand now, at a position of the running stream.
func (s *Snapshots) Checkpoint(ctx context.Context) (state.Checkpoint, error) {
	before, err := state.JournalOf(s.Source).JournalHead(ctx)
	if err != nil {
		return state.Checkpoint{}, err
	}
	if before.LSN == 0 {
		return state.Checkpoint{}, errors.New("the first snapshot is not done yet")
	}
	conn, err := s.Source.Replication(ctx)
	if err != nil {
		return state.Checkpoint{}, err
	}
	defer source.Hangup(conn)
	began := time.Now()
	c, err := s.take(ctx, conn, "seatgrid_checkpoint_"+strings.ToLower(rand.Text()), true, func(blocked string) error {
		if time.Since(began) > 30*time.Second {
			return errors.New(blocked)
		}
		return nil
	})
	if err != nil {
		return c, err
	}
	if c.Position, err = lastPositionAt(ctx, s.Source, before, c.Position.LSN); err != nil {
		return c, errors.Join(err, state.JournalOf(s.Source).DeleteCheckpoints(ctx, c.ID))
	}
	return c, state.JournalOf(s.Source).FinishCheckpoint(ctx, c)
}

// lastPositionAt finds the stream's position at an LSN, searching the journal from an earlier one.
func lastPositionAt(ctx context.Context, source *source.DB, from rail.Position, lsn uint64) (rail.Position, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("the journal is not advancing; see `seatgrid status`"))
	defer cancel()
	err := Follow(ctx, source, from, func(at rail.Position, _ Changes) error {
		if at.LSN > lsn {
			return ErrStop
		}
		if at.Part == 0 {
			from = at
		}
		return nil
	})
	return from, err
}

// take creates a slot and stores the snapshot at its start. The caller sets the position's time and
// finishes the checkpoint. It calls blocked while open transactions hold the slot up.
func (s *Snapshots) take(ctx context.Context, conn *pgconn.PgConn, slot string, temporary bool, blocked func(string) error) (state.Checkpoint, error) {
	created, err := s.createSlot(ctx, conn, slot, temporary, blocked)
	if err != nil {
		return state.Checkpoint{}, fmt.Errorf("create a replication slot on %s: %w", s.Source.Name, err)
	}
	lsn, err := pglogrepl.ParseLSN(created.ConsistentPoint)
	if err != nil {
		return state.Checkpoint{}, err
	}
	horizon := s.Horizon()
	writer, err := state.JournalOf(s.Source).StartCheckpoint(ctx, horizon.Ended)
	if err != nil {
		return state.Checkpoint{}, err
	}
	defer writer.Close()
	if err = s.copyTables(ctx, created.SnapshotName, horizon.FirstDay, writer); err == nil {
		err = writer.Flush(ctx)
	}
	if err != nil {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = state.JournalOf(s.Source).DeleteCheckpoints(cleanup, writer.ID) // else retention removes it later
		return state.Checkpoint{}, fmt.Errorf("snapshot of %s: %w", s.Source.Name, err)
	}
	return state.Checkpoint{ID: writer.ID, Position: rail.Position{LSN: uint64(lsn)}, Horizon: horizon.Ended}, nil
}

func (s *Snapshots) createSlot(ctx context.Context, conn *pgconn.PgConn, slot string, temporary bool, blocked func(string) error) (created pglogrepl.CreateReplicationSlotResult, err error) {
	group, groupCtx := errgroup.WithContext(ctx)
	waiting, done := context.WithCancel(groupCtx)
	group.Go(func() (err error) {
		defer done()
		created, err = pglogrepl.CreateReplicationSlot(groupCtx, conn, slot, "pgoutput", pglogrepl.CreateReplicationSlotOptions{
			Temporary: temporary, Mode: pglogrepl.LogicalReplication, SnapshotAction: "EXPORT_SNAPSHOT",
		})
		return err
	})
	group.Go(func() error {
		for sleep(waiting, 2*time.Second) {
			if who, _ := s.Source.Blockers(waiting, conn.PID()); who != "" {
				if err := blocked("the snapshot waits for " + who); err != nil {
					return err
				}
			}
		}
		return nil
	})
	err = group.Wait()
	return created, err
}

type chunk struct {
	partition uint8
	data      []byte
}

// copyTables reads the tables while it writes their chunks.
func (s *Snapshots) copyTables(ctx context.Context, snapshot string, firstDay rail.Date, writer *state.CheckpointWriter) error {
	group, ctx := errgroup.WithContext(ctx)
	full, spare := make(chan chunk, 16), make(chan []byte, 32)
	group.Go(func() error {
		for c := range full {
			if err := writer.Write(ctx, c.partition, seal(c.data)); err != nil {
				return err
			}
			select {
			case spare <- c.data[:1]:
			default:
			}
		}
		return nil
	})
	group.Go(func() error {
		defer close(full)
		sorter := &sorter{Snapshots: s, ctx: ctx, full: full, spare: spare, open: make([][]byte, s.Placement.Partitions)}
		for p := range sorter.open {
			sorter.open[p] = []byte{format}
		}
		since := " WHERE service_date >= '" + firstDay.String() + "'"
		err := s.Source.ReadSnapshot(ctx, snapshot, []source.SnapshotQuery{
			{SQL: edition.selectAll(), Row: sorter.edition},
			{SQL: runs.selectAll() + since, Row: sorter.run},
			{SQL: tickets.selectAll() + since, Row: sorter.ticket},
		})
		for p := 0; p < len(sorter.open) && err == nil; p++ {
			err = sorter.flush(uint8(p))
		}
		return err
	})
	return group.Wait()
}

func (t *table) selectAll() string {
	return "SELECT " + strings.Join(t.columns, ", ") + " FROM seatgrid." + t.name
}

// sorter deals a snapshot's rows out to the partitions that they touch.
type sorter struct {
	*Snapshots
	ctx    context.Context
	full   chan<- chunk
	spare  <-chan []byte
	open   [][]byte
	change Change
}

func (s *sorter) add(p uint8, op Op) error {
	s.change.Op = op
	if s.open[p] = appendChange(s.open[p], &s.change); len(s.open[p]) < chunkBytes {
		return nil
	}
	return s.flush(p)
}

func (s *sorter) flush(p uint8) error {
	select {
	case s.full <- chunk{p, s.open[p]}:
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
	select {
	case s.open[p] = <-s.spare:
	default:
		s.open[p] = []byte{format}
	}
	return nil
}

func (s *sorter) edition(values [][]byte) (err error) {
	s.change.Edition, err = readEdition(values)
	for p := 0; p < len(s.open) && err == nil; p++ {
		err = s.add(uint8(p), SetEdition)
	}
	return err
}

func (s *sorter) run(values [][]byte) error {
	if err := readRun(values, &s.change.Run); err != nil {
		return err
	}
	return s.add(s.Placement.Run(s.change.Run.ID), PutRun)
}

func (s *sorter) ticket(values [][]byte) (err error) {
	t := &s.change.After
	if *t, err = readTicket(values, &s.Key); err != nil || !t.Status.Live() {
		return err
	}
	seats := s.Placement.Run(t.Run)
	if t.Document != noTicket.Document {
		index := s.Placement.Document(t.Document)
		if err := s.add(index, InsertTicket); err != nil || index == seats {
			return err
		}
	}
	t.ID, t.Document = 0, noTicket.Document // a run's seats need neither
	return s.add(seats, InsertTicket)
}

// ReadCheckpoint passes f the changes that build one partition from nothing. A ticket among them
// may have its run or its passenger in another partition.
func ReadCheckpoint(ctx context.Context, source *source.DB, id state.CheckpointID, partition uint8, f func(*Change)) error {
	var change Change
	return state.JournalOf(source).ReadChunks(ctx, id, partition, func(record []byte) error {
		changes, err := unseal(record)
		if err != nil {
			return err
		}
		return Changes(changes).Each(&change, f)
	})
}
