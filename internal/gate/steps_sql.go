package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// step is something that happens to a ticket once.
type step uint8

const (
	stepCollect step = iota
	stepEnter
	stepExit
)

// transitions gives each step's effect on a ticket's row. A ticket need not be collected before entry.
var transitions = [...]struct {
	from []rail.Status
	to   rail.Status
	// requestColumn remembers the ID of the request that took the step.
	requestColumn string
}{
	stepCollect: {[]rail.Status{rail.Paid}, rail.Collected, "collect_request"},
	stepEnter:   {[]rail.Status{rail.Paid, rail.Collected}, rail.Entered, "entry_request"},
	stepExit:    {[]rail.Status{rail.Entered}, rail.Exited, "exit_request"},
}

// ticketStore is the ticket rows of one source.
type ticketStore struct {
	db          *source.DB
	documentKey *rail.DocumentKey
}

// ticketRow is a ticket as its source has it now. Unless found is set, the rest is zero.
type ticketRow struct {
	found bool
	// advanced says that this request has taken the step, and repeated that it did so in an earlier attempt.
	advanced, repeated bool
	runCancelled       bool
	ticket             rail.Ticket
	// name is set only by advance, and only if the ticket is still the same passenger's.
	name string
	// hundredths is the fare paid, or nil if the seller recorded none.
	hundredths *int64
	// railwayKey is nil unless the ticket is from a railway's own database.
	railwayKey *followed.Key
}

// versionedRow is a ticketRow with what advance needs to decide on a write.
type versionedRow struct {
	ticketRow
	// xmin changes with every write to the row.
	xmin          uint32
	passengerName string
	// takenBy is the ID of the request that took the step in question, if it had one.
	takenBy string
}

// rowQuery is the QueryRow of a pool, or a source's QueryRowReplicated.
type rowQuery func(ctx context.Context, sql string, args ...any) pgx.Row

func (s ticketStore) selectRow(ctx context.Context, query rowQuery, id rail.TicketID, step step) (versionedRow, error) {
	if id.MayBeFollowed() {
		if row, err := s.selectRowBy(ctx, query, id, followedRowSQL(step)); err != nil || row.found {
			return row, err
		}
	}
	return s.selectRowBy(ctx, query, id, ownRowSQL(step))
}

func (s ticketStore) selectRowBy(ctx context.Context, query rowQuery, id rail.TicketID, rowSQL string) (versionedRow, error) {
	var (
		row      versionedRow
		extra    followedColumns
		document rail.Document
		status   string
	)
	t := &row.ticket
	err := query(ctx, `
		SELECT t.version, t.id, run_id, seat_index, from_stop, to_stop, t.status, id_type, id_number, name, fare_hundredths,
		       coalesce(request, ''), r.status = 'cancelled', database, part, key, mark, document
		FROM (`+rowSQL+`) t JOIN seatgrid.runs r ON r.id = run_id`, id).
		Scan(&row.xmin, &t.ID, &t.Run, &t.Seat, &t.From, &t.To, &status, &document.Type, &document.Number,
			&row.passengerName, &row.hundredths, &row.takenBy, &row.runCancelled,
			&extra.key.Database, &extra.key.Part, &extra.key.Ticket, &extra.mark, &extra.document)
	if errors.Is(err, pgx.ErrNoRows) {
		return versionedRow{}, nil
	}
	if err != nil {
		return versionedRow{}, s.db.Wrap(err)
	}
	row.found = true
	t.Document = s.documentKey.Hash(document)
	t.Status, _ = rail.ParseStatus(status) // an unknown status is not live, so it opens no gate
	if extra.key.Database != "" {
		row.railwayKey = &extra.key
		extra.applyTo(t)
	}
	return row, nil
}

// read returns a ticket's row, in a state that a failover cannot take back.
func (s ticketStore) read(ctx context.Context, id rail.TicketID) (ticketRow, error) {
	row, err := s.selectRow(ctx, s.db.QueryRowReplicated, id, stepEnter)
	return row.ticketRow, err
}

// advance takes a step, if the ticket still has seen's run, stops and passenger, its status allows
// the step, and (except to exit) its run is not cancelled. Of racing calls exactly one succeeds. A
// request with an ID succeeds again for as long as the ticket stays live and unchanged.
func (s ticketStore) advance(ctx context.Context, step step, seen rail.Ticket, requestID string) (ticketRow, error) {
	transition := transitions[step]
	query := s.db.Pool.QueryRow
	readIsReplicated := false
	var wait lockWait
	// A pass writes only if the row is still the version that it read. It goes round again when
	// another writer has won, or has the row locked.
	for {
		current, err := s.selectRow(ctx, query, seen.ID, step)
		row := current.ticketRow
		if err != nil || !row.found || row.ticket.Document != seen.Document {
			return row, err
		}
		row.name = current.passengerName
		if row.ticket.Run != seen.Run || row.ticket.From != seen.From || row.ticket.To != seen.To {
			return row, nil
		}

		if requestID != "" && current.takenBy == requestID && row.ticket.Status >= transition.to {
			if !readIsReplicated {
				// The first attempt may have given up waiting for a standby, and this one writes nothing.
				query = s.db.QueryRowReplicated
				readIsReplicated = true
				continue
			}
			row.repeated = true
			row.advanced = row.ticket.Status.Live()
			return row, nil
		}

		if !slices.Contains(transition.from, row.ticket.Status) || row.runCancelled && step != stepExit {
			return row, nil
		}
		write := `UPDATE seatgrid.tickets t SET status = $3, ` + transition.requestColumn + ` = nullif($4, '')` + ifFree("tickets")
		if row.railwayKey != nil {
			write = markFollowedSQL
		}
		tag, err := s.db.ExecReplicated(ctx, write, seen.ID, current.xmin, transition.to.String(), requestID, step == stepExit)
		if err != nil {
			return ticketRow{}, s.db.Wrap(err)
		}
		if tag.RowsAffected() > 0 {
			row.advanced = true
			row.ticket.Status = transition.to
			return row, nil
		}
		if err := wait.pause(ctx); err != nil {
			return ticketRow{}, err
		}
	}
}
