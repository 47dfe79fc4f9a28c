package orderdb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// TicketEvent is something that has happened to a ticket, and that no webhook has yet delivered.
type TicketEvent struct {
	ID       EventID
	PublicID string
	// Body lacks the fields that repeat the others.
	Body wire.TicketEvent
	At   time.Time
}

// EnableWebhooks tells the source's triggers whether anybody wants their events.
func (s Store) EnableWebhooks(ctx context.Context, enabled bool) error {
	_, err := s.db.Pool.Exec(ctx, `UPDATE seatgrid.webhooks SET enabled = $1 WHERE enabled <> $1`, enabled)
	return s.db.Wrap(err)
}

// ClaimTicketEvents is ClaimEvents for the events about tickets.
func (s Store) ClaimTicketEvents(ctx context.Context, limit int) ([]TicketEvent, error) {
	events, err := source.CollectReplicated(ctx, s.db, pgx.RowToStructByPos[TicketEvent],
		claimEvents("ticket_events", "id, public_id::text, body, happened_at"), limit)
	return events, s.db.Wrap(err)
}

// DeleteTicketEvents takes events about tickets out of the outbox.
func (s Store) DeleteTicketEvents(ctx context.Context, ids []EventID) error {
	_, err := s.db.Pool.Exec(ctx, `DELETE FROM seatgrid.ticket_events WHERE id = ANY ($1)`, ids)
	return s.db.Wrap(err)
}

// Announced is what the passengers of a run have been told of it. The zero value is the timetable.
type Announced struct {
	Cancelled bool             `json:"cancelled"`
	Skipped   []rail.Stop      `json:"skipped,omitempty"`
	Delays    []rail.StopDelay `json:"delays,omitempty"` // by stop, or empty
}

// ChangedRun is a run that may have news for its passengers.
type ChangedRun struct {
	ID         rail.RunID
	Stops      rail.Stop
	Cancelled  bool
	Disruption rail.Disruption
	Announced  Announced
	// Rides has the from_stop and to_stop of its passengers, each pair once.
	Rides [][2]rail.Stop
}

// AnnounceRuns turns the changes of up to limit runs into events, in one commit, and returns how many runs it
// took. For each run, news returns what its passengers will then know, and an event for each ride that has
// news. Every ticket for that ride, followed ones too, gets a copy of the event.
func (s Store) AnnounceRuns(ctx context.Context, limit int, news func(*ChangedRun) (Announced, []wire.TicketEvent)) (taken int, err error) {
	err = pgx.BeginFunc(ctx, s.db.Pool, func(tx pgx.Tx) error {
		// A writer of a run locks this row too. The runs are read afterwards, so no change slips in between.
		var ids []rail.RunID
		if err := tx.QueryRow(ctx, `
			WITH due AS (
				UPDATE seatgrid.run_announcements SET due_at = NULL WHERE run_id = ANY (ARRAY(
					SELECT run_id FROM seatgrid.run_announcements WHERE due_at <= now() ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED))
				RETURNING run_id)
			SELECT ARRAY(SELECT run_id FROM due)`, limit).Scan(&ids); err != nil || len(ids) == 0 {
			return err
		}
		taken = len(ids)
		runs, err := readChangedRuns(ctx, tx, ids)
		if err != nil {
			return err
		}
		var batch pgx.Batch
		for i := range runs {
			announced, events := news(&runs[i])
			batch.Queue(`UPDATE seatgrid.run_announcements SET announced = $2, announced_at = CASE WHEN $3 THEN now() ELSE announced_at END
				WHERE run_id = $1`, runs[i].ID, announced, len(events) > 0)
			if len(events) > 0 {
				batch.Queue(copyEventsToTickets, runs[i].ID, events)
			}
		}
		return tx.SendBatch(ctx, &batch).Close()
	})
	if err != nil {
		return 0, s.db.Wrap(err)
	}
	return taken, nil
}

// travelling selects the tickets whose passengers have yet to finish their rides.
const travelling = `(
	SELECT id, run_id, status, from_stop, to_stop, NULL AS database, NULL AS key FROM seatgrid.tickets
	WHERE seatgrid.is_valid(status) AND status <> 'exited'
	UNION ALL
	SELECT id, run_id, status, from_stop, to_stop, database, key FROM seatgrid.followed_tickets
	WHERE seatgrid.is_live(status) AND status <> 'exited' AND mark IS DISTINCT FROM 'exited')`

const copyEventsToTickets = `
	INSERT INTO seatgrid.ticket_events (body)
	SELECT event || jsonb_build_object(
		'ticket_id', t.id, 'status', t.status, 'trip_id', trip_id, 'service_date', service_date, 'database', database, 'key', key)
	FROM seatgrid.runs r JOIN ` + travelling + ` t ON run_id = $1
	JOIN jsonb_array_elements($2) event ON (event ->> 'from_stop')::smallint = from_stop AND (event ->> 'to_stop')::smallint = to_stop
	WHERE r.id = $1 ORDER BY t.id`

func readChangedRuns(ctx context.Context, tx pgx.Tx, ids []rail.RunID) ([]ChangedRun, error) {
	rows, _ := tx.Query(ctx, `
		SELECT r.id, stops, status = 'cancelled', announced, delay_seconds, skipped_stops, skipped_stops IS NOT NULL AND skipped_stops = '{}',
		       reinstated IS TRUE, feed_delays, feed_skipped, feed_cancelled IS TRUE,
		       coalesce(extract(epoch FROM feed_expires), 0)::bigint,
		       (SELECT jsonb_agg(DISTINCT jsonb_build_array(from_stop, to_stop)) FROM `+travelling+` t WHERE t.run_id = r.id)
		FROM seatgrid.runs r JOIN seatgrid.run_announcements ON run_id = r.id WHERE r.id = ANY ($1)`, ids)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (run ChangedRun, err error) {
		d := &run.Disruption
		var feedDelays []rail.Seconds
		err = row.Scan(&run.ID, &run.Stops, &run.Cancelled, &run.Announced, &d.Delays, &d.Skipped, &d.AllStopsServed,
			&d.Reinstated, &feedDelays, &d.Feed.Skipped, &d.Feed.Cancelled, &d.Feed.Expires, &run.Rides)
		d.Feed.Delays = rail.PairDelays(feedDelays)
		return run, err
	})
}
