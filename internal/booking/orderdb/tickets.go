package orderdb

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// SoldTicket is a row of seatgrid.tickets as a seller sees it.
type SoldTicket struct {
	ID         rail.TicketID `json:"id"`
	Run        rail.RunID    `json:"run_id"`
	SeatIndex  rail.Seat     `json:"seat_index"`
	TripID     string        `json:"trip_id"`
	Class      string        `json:"class"`
	Coach      *int          `json:"coach"` // may be nil in an unnumbered class
	Seat       *int          `json:"seat"`  // nil in an unnumbered class
	From       rail.Stop     `json:"from_stop"`
	To         rail.Stop     `json:"to_stop"`
	Status     string        `json:"status"`
	Hundredths *int64        `json:"fare_hundredths"`
	// Passenger is an index into its order's party.
	Passenger    int  `json:"passenger"`
	RunCancelled bool `json:"run_cancelled"`
	// Disruption is that of its run, or nil.
	Disruption *source.DisruptionRow `json:"disruption"`
	// Version is the timetable that its source follows.
	Version rail.Version `json:"version"`
}

const soldColumns = `t.id, t.run_id, seat_index, trip_id, class, coach, seat, from_stop, to_stop, t.status, fare_hundredths,
	(SELECT status = 'cancelled' FROM seatgrid.runs WHERE id = t.run_id) AS run_cancelled, (SELECT version FROM seatgrid.edition),
	(SELECT ` + disruptionOfRun + ` FROM seatgrid.runs r WHERE id = t.run_id) AS disruption`

// disruptionOfRun is the source.DisruptionRow of the run r, or null.
const disruptionOfRun = `CASE WHEN r.changes IS NOT NULL OR r.feed_expires IS NOT NULL THEN to_jsonb(r) - 'changes' END`

// Running returns how the ticket's run is going at the railway time now.
func (t *SoldTicket) Running(now rail.Instant) *running.Run {
	disruption := t.Disruption.Disruption()
	return running.Resolve(&disruption, t.RunCancelled, now)
}

// Ticket returns the row as the grid knows it, without its document.
func (t *SoldTicket) Ticket() rail.Ticket {
	status, _ := rail.ParseStatus(t.Status)
	return rail.Ticket{ID: t.ID, Run: t.Run, Seat: t.SeatIndex, From: t.From, To: t.To, Status: status}
}

// OwnedTicket is a ticket with its source and passenger.
type OwnedTicket struct {
	SoldTicket
	Source   rail.Source
	Document rail.Document
	Name     string
}

// OwnedTicket reads a ticket, or gives nil if the source has none with that id.
func (s Store) OwnedTicket(ctx context.Context, id rail.TicketID) (*OwnedTicket, error) {
	t := &OwnedTicket{Source: s.db.Number}
	err := s.db.QueryRowReplicated(ctx, `
		SELECT (SELECT to_json(sold) FROM (SELECT `+soldColumns+`) sold), id_type, id_number, name FROM seatgrid.tickets t WHERE id = $1`, id).
		Scan(&t.SoldTicket, &t.Document.Type, &t.Document.Number, &t.Name)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, s.db.Wrap(err)
	}
	return t, nil
}

// Refund frees a ticket's seat, if it is paid for and has passed no gate.
func (s Store) Refund(ctx context.Context, id rail.TicketID) error {
	return s.db.Wrap(retryWhileLocked(ctx, func() error {
		_, err := s.db.Pool.Exec(ctx, `
			UPDATE seatgrid.tickets SET status = 'refunded' FROM `+briefLockWait+` WHERE id = $1 AND seatgrid.is_returnable(status)`, id)
		return err
	}))
}

// Sales is the live or displaced tickets of one run, class and ride.
type Sales struct {
	Class    string    `json:"class"`
	From     rail.Stop `json:"from_stop"`
	To       rail.Stop `json:"to_stop"`
	Held     int       `json:"held"`
	Sold     int       `json:"sold"`
	Unpriced int       `json:"unpriced"` // sold, with no fare of their own
	// Hundredths is the fares of the other sold ones.
	Hundredths int64 `json:"hundredths"`
	// Stranded says that their passengers cannot travel.
	Stranded bool `json:"stranded"`
}

// RunSales is what one run has sold.
type RunSales struct {
	Run      rail.RunID
	TripID   string
	Status   string
	Stations []string
	Seats    int
	Sales    []Sales
}

// Sales returns the runs of a service day that have live or displaced tickets.
func (s Store) Sales(ctx context.Context, day rail.Date) ([]RunSales, error) {
	rows, _ := s.db.Pool.Query(ctx, `
		SELECT id, trip_id, status, (SELECT stations FROM seatgrid.shapes WHERE id = shape_id),
		       (SELECT sum(abs(seats)) FROM unnest(class_seats) seats), (SELECT json_agg(sales) FROM (
			SELECT class, from_stop, to_stop, seatgrid.why_stranded(r.status, skipped_stops, t.status, from_stop, to_stop) <> '' AS stranded,
			       count(*) FILTER (WHERE status = 'held') AS held, count(*) FILTER (WHERE status <> 'held') AS sold,
			       count(*) FILTER (WHERE status <> 'held' AND fare_hundredths IS NULL) AS unpriced,
			       sum(fare_hundredths) FILTER (WHERE status <> 'held') AS hundredths
			FROM (`+validTicketsOfRun+`) t GROUP BY 1, 2, 3, 4) sales)
		FROM seatgrid.runs r
		WHERE service_date = $1 AND EXISTS (`+validTicketsOfRun+`)`, day.UTC())
	runs, err := pgx.CollectRows(rows, pgx.RowToStructByPos[RunSales])
	return runs, s.db.Wrap(err)
}
