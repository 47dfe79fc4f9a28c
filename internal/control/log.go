package control

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// Entry is a row of seatgrid.run_log.
type Entry struct {
	// Run is zero for a passenger who was let through without a ticket.
	Run        rail.RunID
	At         time.Time
	By, Reason string
	Details    Details
}

// Details says what was done. Exactly one field is set.
type Details struct {
	Change   *Patch    `json:"change,omitzero"`
	Override *Override `json:"override,omitzero"`
}

// Override is a passenger whom staff let through a gate. It holds neither their name nor their document.
type Override struct {
	Station   string `json:"station"`
	Direction string `json:"direction"`
	// Refusal is the reason that the gate had given.
	Refusal string        `json:"refusal"`
	Ticket  rail.TicketID `json:"ticket,omitzero"`
}

const insertEntry = `INSERT INTO seatgrid.run_log (run_id, made_by, reason, details) VALUES ($1, $2, $3, $4)`

func record(ctx context.Context, tx pgx.Tx, run rail.RunID, author Author, details Details) error {
	_, err := tx.Exec(ctx, insertEntry, run, author.name(), strings.TrimSpace(author.Reason), details)
	return err
}

// RecordOverride adds an override to the log of a run's source.
func RecordOverride(ctx context.Context, db *source.DB, run rail.RunID, author Author, override Override) error {
	_, err := db.ExecReplicated(ctx, insertEntry, run, author.name(), strings.TrimSpace(author.Reason), Details{Override: &override})
	return db.Wrap(err)
}

// Log returns the newest entries, newest first: those of one run, or all if run is zero. It reads every
// source, because an import may have moved the run.
func Log(ctx context.Context, cluster *source.Cluster, run rail.RunID, limit int) ([]Entry, error) {
	var all []Entry
	for _, db := range cluster.Sources {
		rows, _ := db.Pool.Query(ctx, `
			SELECT run_id, made_at, made_by, reason, details FROM seatgrid.run_log
			WHERE $1::bigint IN (0, run_id) ORDER BY id DESC LIMIT $2`, run, limit)
		entries, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Entry])
		if err != nil {
			return nil, db.Wrap(err)
		}
		all = append(all, entries...)
	}
	slices.SortStableFunc(all, func(a, b Entry) int { return b.At.Compare(a.At) })
	return all[:min(len(all), limit)], nil
}
