package importer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// saleWait bounds how long an import waits for an open sale, because other sales queue behind the import.
const saleWait = 30 * time.Second

// runWriter is a transaction that may change one source's runs.
type runWriter struct {
	db *source.DB
	tx pgx.Tx
	// edition is the source's as the transaction found it.
	edition rail.Edition
}

// beginRunWriter begins a transaction and locks the edition, which keeps out other imports and rolls.
// The setting seatgrid.importing lets it past the triggers that refuse changes by hand.
func beginRunWriter(ctx context.Context, db *source.DB) (*runWriter, error) {
	tx, err := db.Pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: fmt.Sprintf(`BEGIN;
		SET LOCAL seatgrid.importing = 'on'; SET LOCAL statement_timeout = 0;
		SET LOCAL lock_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %d`,
		saleWait.Milliseconds(), frozenAfter.Milliseconds())})
	if err != nil {
		return nil, db.Wrap(err)
	}
	w := &runWriter{db: db, tx: tx}
	if err := tx.QueryRow(ctx, `SELECT version, last_day - 'epoch'::date FROM seatgrid.edition FOR UPDATE`).
		Scan(&w.edition.Version, &w.edition.LastDay); err != nil {
		w.close(ctx)
		return nil, db.Wrap(err)
	}
	return w, nil
}

// close rolls back, unless the transaction has committed.
func (w *runWriter) close(ctx context.Context) { _ = w.tx.Rollback(ctx) }

func (w *runWriter) setEdition(ctx context.Context, e rail.Edition) error {
	_, err := w.tx.Exec(ctx, `UPDATE seatgrid.edition SET version = $1, last_day = $2`, e.Version, e.LastDay.UTC())
	return err
}

// runSet holds run ids.
type runSet map[rail.RunID]bool

func queryRunSet(ctx context.Context, q source.Querier, sql string, args ...any) (runSet, error) {
	rows, _ := q.Query(ctx, sql, args...)
	set := runSet{}
	var id rail.RunID
	_, err := pgx.ForEachRow(rows, []any{&id}, func() error {
		set[id] = true
		return nil
	})
	return set, err
}

func readCancellations(ctx context.Context, first source.Querier) (runSet, error) {
	return queryRunSet(ctx, first, `SELECT run_id FROM seatgrid.cancellations`)
}

// addShapes stores the stations and coaches of all the source's trips, also of those that Roll opens later.
func (w *runWriter) addShapes(ctx context.Context, tt shapedTimetable) error {
	var trips []*timetable.Trip
	for i := range tt.Trips {
		if tt.Trips[i].Source == w.db.Number {
			trips = append(trips, &tt.Trips[i])
		}
	}
	return w.addShapesOf(ctx, tt, trips)
}

// addShapesOf stores the stations and coaches of some trips, unless the source has them.
func (w *runWriter) addShapesOf(ctx context.Context, tt shapedTimetable, trips []*timetable.Trip) error {
	var shapeIDs, consistIDs []int64
	if err := w.tx.QueryRow(ctx, `SELECT ARRAY(SELECT id FROM seatgrid.shapes), ARRAY(SELECT DISTINCT consist_id FROM seatgrid.coaches)`).
		Scan(&shapeIDs, &consistIDs); err != nil {
		return err
	}
	stored := map[int64]bool{}
	for _, id := range slices.Concat(shapeIDs, consistIDs) {
		stored[id] = true
	}
	var shapes, coaches [][]any
	for _, trip := range trips {
		s := tt.shape(trip)
		if !stored[s.id] {
			stations := make([]string, len(trip.Calls))
			for j, call := range trip.Calls {
				stations[j] = tt.Stations[call.Station].ID
			}
			shapes = append(shapes, []any{s.id, stations})
		}
		if !stored[s.consist] {
			for _, coach := range trip.Consist.Coaches {
				class := trip.Consist.Classes[coach.Class]
				coaches = append(coaches, []any{s.consist, coach.Number, class.Name, coach.Seats, int16(coach.First), !class.Unnumbered})
			}
		}
		stored[s.id], stored[s.consist] = true, true
	}
	if _, err := w.tx.CopyFrom(ctx, table("shapes"), []string{"id", "stations"}, pgx.CopyFromRows(shapes)); err != nil {
		return err
	}
	_, err := w.tx.CopyFrom(ctx, table("coaches"), []string{"consist_id", "coach", "class", "seats", "first_seat", "numbered"}, pgx.CopyFromRows(coaches))
	return err
}

func table(name string) pgx.Identifier { return pgx.Identifier{"seatgrid", name} }

// openRuns inserts runs of the timetable.
func (w *runWriter) openRuns(ctx context.Context, tt shapedTimetable, ids []rail.RunID, cancelled, moving runSet) error {
	columns := []string{"id", "trip_id", "service_date", "status", "moving", "shape_id", "consist_id", "stops", "class_seats"}
	_, err := w.tx.CopyFrom(ctx, table("runs"), columns, pgx.CopyFromSlice(len(ids), func(i int) ([]any, error) {
		id, status := ids[i], "open"
		if cancelled[id] {
			status = "cancelled"
		}
		trip, _ := tt.Run(id)
		s := tt.shape(trip)
		return []any{int64(id), trip.ID, id.Date().UTC(), status, moving[id], s.id, s.consist, int16(len(trip.Calls)), s.classSeats}, nil
	}))
	return err
}

// reshapeRuns updates locked runs in place, so that a cancellation or sale waiting for one still finds it.
func (w *runWriter) reshapeRuns(ctx context.Context, tt shapedTimetable, ids []rail.RunID) error {
	byTrip := map[*timetable.Trip][]rail.RunID{}
	for _, id := range ids {
		trip, _ := tt.Run(id)
		byTrip[trip] = append(byTrip[trip], id)
	}
	var batch pgx.Batch
	for trip, ids := range byTrip {
		s := tt.shape(trip)
		batch.Queue(`UPDATE seatgrid.runs SET shape_id = $2, consist_id = $3, stops = $4, class_seats = $5 WHERE id = ANY ($1)`,
			ids, s.id, s.consist, len(trip.Calls), s.classSeats)
	}
	return w.tx.SendBatch(ctx, &batch).Close()
}

func (w *runWriter) removeRuns(ctx context.Context, ids []rail.RunID) error {
	_, err := w.tx.Exec(ctx, `DELETE FROM seatgrid.runs WHERE id = ANY ($1)`, ids)
	return err
}
