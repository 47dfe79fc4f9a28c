package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// BadRun is a way in which the tables that imports write differ from the stored timetable.
type BadRun struct {
	// Run and TripID are zero if the fault is not one run's.
	Run    rail.RunID
	TripID string
	Cause  string
}

// CheckRuns compares a source's runs from a day on, with their stations and coaches, against the
// timetable that they were opened from. With repair it writes them again. Tickets are left alone,
// and count again once their run is back.
func (im Importer) CheckRuns(ctx context.Context, db *source.DB, since rail.Date, repair bool) ([]BadRun, error) {
	var damage *runDamage
	// Looking needs only a consistent snapshot. It takes no lock, so it holds up no import.
	err := pgx.BeginTxFunc(ctx, db.Pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) (err error) {
		damage, err = im.findRunDamage(ctx, db, tx, since)
		return err
	})
	if errors.Is(err, errNoEdition) {
		bad := []BadRun{{Cause: errNoEdition.Error()}}
		if repair {
			return bad, db.Mend(ctx)
		}
		return bad, nil
	}
	if err != nil {
		return nil, db.Wrap(err)
	}
	if !repair || len(damage.found) == 0 {
		return damage.found, nil
	}
	return im.repairRuns(ctx, db, since)
}

var errNoEdition = errors.New("the row of seatgrid.edition is missing")

// runDamage is what a repair has to write.
type runDamage struct {
	tt               shapedTimetable
	found            []BadRun
	missing, altered []rail.RunID
	shapes, consists []int64 // missing or altered
}

func (im Importer) repairRuns(ctx context.Context, db *source.DB, since rail.Date) ([]BadRun, error) {
	w, err := beginRunWriter(ctx, db)
	if err != nil {
		return nil, err
	}
	defer w.close(ctx)
	damage, err := im.findRunDamage(ctx, db, w.tx, since)
	if err != nil || len(damage.found) == 0 {
		return nil, db.Wrap(err)
	}
	cancelled, err := readCancellations(ctx, im.first.Pool)
	if err != nil {
		return nil, im.first.Wrap(err)
	}
	if err := w.repair(ctx, damage, cancelled); err != nil {
		return nil, db.Wrap(err)
	}
	return damage.found, db.Wrap(w.tx.Commit(ctx))
}

func (w *runWriter) repair(ctx context.Context, damage *runDamage, cancelled runSet) error {
	if _, err := w.tx.Exec(ctx, `
		WITH shapes AS (DELETE FROM seatgrid.shapes WHERE id = ANY ($1))
		DELETE FROM seatgrid.coaches WHERE consist_id = ANY ($2)`, damage.shapes, damage.consists); err != nil {
		return err
	}
	if err := w.addShapes(ctx, damage.tt); err != nil {
		return err
	}
	if err := w.reshapeRuns(ctx, damage.tt, damage.altered); err != nil {
		return err
	}
	return w.openRuns(ctx, damage.tt, damage.missing, cancelled, nil)
}

func (im Importer) findRunDamage(ctx context.Context, db *source.DB, tx pgx.Tx, since rail.Date) (*runDamage, error) {
	var edition rail.Edition
	err := tx.QueryRow(ctx, `SELECT version, last_day - 'epoch'::date FROM seatgrid.edition`).Scan(&edition.Version, &edition.LastDay)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, errNoEdition
	}
	if err != nil || edition.Version == 0 {
		return &runDamage{}, err
	}
	catalog, err := im.CatalogAt(ctx, edition.Version)
	if err != nil {
		return nil, err
	}
	damage := &runDamage{tt: withShapes(catalog.Timetable)}
	wanted := map[rail.RunID]*timetable.Trip{}
	for id, trip := range catalog.Timetable.Runs(max(since, catalog.Window.First), edition.LastDay) {
		if trip.Source == db.Number {
			wanted[id] = trip
		}
	}
	if err := damage.compareRuns(ctx, tx, wanted); err != nil {
		return nil, err
	}
	// Comparing has noted the shape of every trip that has a run.
	if err := damage.compareShapes(ctx, tx); err != nil {
		return nil, err
	}
	return damage, damage.compareCoaches(ctx, tx)
}

func (d *runDamage) compareRuns(ctx context.Context, tx pgx.Tx, wanted map[rail.RunID]*timetable.Trip) error {
	ids := slices.Sorted(maps.Keys(wanted))
	rows, _ := tx.Query(ctx, `
		SELECT id, shape_id, consist_id, stops, array_replace(class_seats, NULL, 0::smallint) FROM seatgrid.runs WHERE id = ANY ($1) ORDER BY id`, ids)
	var (
		id      rail.RunID
		stored  shape
		stops   int
		present = runSet{}
	)
	if _, err := pgx.ForEachRow(rows, []any{&id, &stored.id, &stored.consist, &stops, &stored.classSeats}, func() error {
		present[id] = true
		trip := wanted[id]
		want := d.tt.shape(trip)
		if stored.id != want.id || stored.consist != want.consist || stops != len(trip.Calls) || !slices.Equal(stored.classSeats, want.classSeats) {
			d.altered = append(d.altered, id)
			d.found = append(d.found, BadRun{id, trip.ID, "its row in seatgrid.runs has other stops or seats than the timetable"})
		}
		return nil
	}); err != nil {
		return err
	}
	for _, id := range ids {
		if !present[id] {
			d.tt.shape(wanted[id]) // so that its stations and coaches are compared too
			d.missing = append(d.missing, id)
			d.found = append(d.found, BadRun{id, wanted[id].ID, "the run is missing from seatgrid.runs; if it was cancelled, cancel it again after the repair"})
		}
	}
	return nil
}

func (d *runDamage) compareShapes(ctx context.Context, tx pgx.Tx) error {
	stored := map[int64][]string{}
	var (
		id       int64
		stations []string
	)
	rows, _ := tx.Query(ctx, `SELECT id, array_replace(stations, NULL, '') FROM seatgrid.shapes`)
	if _, err := pgx.ForEachRow(rows, []any{&id, &stations}, func() error {
		stored[id] = slices.Clone(stations)
		return nil
	}); err != nil {
		return err
	}
	isStation := func(id string, call timetable.Call) bool { return id == d.tt.Stations[call.Station].ID }
	for trip, shape := range d.tt.shapes {
		if !slices.EqualFunc(stored[shape.id], trip.Calls, isStation) {
			d.shapes = append(d.shapes, shape.id)
		}
	}
	if len(d.shapes) > 0 {
		d.found = append(d.found, BadRun{Cause: fmt.Sprintf("seatgrid.shapes lacks or misstates the stations of %d trips", len(d.shapes))})
	}
	return nil
}

func (d *runDamage) compareCoaches(ctx context.Context, tx pgx.Tx) error {
	type coachRow struct {
		number, seats, first int
		class                string
		numbered             bool
	}
	stored := map[int64]map[coachRow]bool{}
	var (
		consist int64
		row     coachRow
	)
	rows, _ := tx.Query(ctx, `SELECT consist_id, coach, seats, first_seat, class, numbered FROM seatgrid.coaches`)
	if _, err := pgx.ForEachRow(rows, []any{&consist, &row.number, &row.seats, &row.first, &row.class, &row.numbered}, func() error {
		if stored[consist] == nil {
			stored[consist] = map[coachRow]bool{}
		}
		stored[consist][row] = true
		return nil
	}); err != nil {
		return err
	}
	for trip, shape := range d.tt.shapes {
		want := map[coachRow]bool{}
		for _, coach := range trip.Consist.Coaches {
			class := trip.Consist.Classes[coach.Class]
			want[coachRow{coach.Number, coach.Seats, int(coach.First), class.Name, !class.Unnumbered}] = true
		}
		if !maps.Equal(stored[shape.consist], want) {
			d.consists = append(d.consists, shape.consist)
		}
	}
	if len(d.consists) > 0 {
		d.found = append(d.found, BadRun{Cause: fmt.Sprintf("seatgrid.coaches lacks or misstates the coaches of %d trips", len(d.consists))})
	}
	return nil
}
