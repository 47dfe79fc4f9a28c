package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Step is something that happens to a ticket once.
type Step uint8

// A ticket need not be collected before entry.
const (
	Collect Step = iota
	Enter
	Exit
)

var steps = [...]struct {
	from    []rail.Status
	to      rail.Status
	request string // the column that remembers who took the step
}{
	Collect: {[]rail.Status{rail.Paid}, rail.Collected, "collect_request"},
	Enter:   {[]rail.Status{rail.Paid, rail.Collected}, rail.Entered, "entry_request"},
	Exit:    {[]rail.Status{rail.Entered}, rail.Exited, "exit_request"},
}

// Advanced is the outcome of Advance.
type Advanced struct {
	OK           bool
	Repeat       bool // the same request took the step before
	Found        bool
	RunCancelled bool
	Ticket       rail.Ticket // the row as it is now
	Name         string      // empty unless the ticket is still the same passenger's
	Hundredths   *int64      // the fare paid, or nil if the seller recorded none
}

// Advance takes a step, if the ticket still has seen's run, stops and passenger, its status allows
// the step, and (except to exit) its run is not cancelled. Of racing calls exactly one succeeds. A
// request that is not empty succeeds again for as long as the ticket stays live and unchanged.
func (s Tickets) Advance(ctx context.Context, step Step, seen rail.Ticket, key *rail.DocumentKey, request string) (Advanced, error) {
	rule := steps[step]
	queryRow, readIsReplicated := s.db.Pool.QueryRow, false
	// A pass writes only if the row is still the version it read, so it fails only when another writer won.
	for {
		var a Advanced
		var document rail.Document
		var status, name, taker string
		var rowVersion uint32
		now := &a.Ticket
		err := queryRow(ctx, `
			SELECT t.xmin, t.id, run_id, seat_index, from_stop, to_stop, t.status, id_type, id_number, name, fare_hundredths,
			       coalesce(`+rule.request+`, ''), r.status = 'cancelled'
			FROM seatgrid.tickets t JOIN seatgrid.runs r ON r.id = run_id WHERE t.id = $1`, seen.ID).
			Scan(&rowVersion, &now.ID, &now.Run, &now.Seat, &now.From, &now.To, &status, &document.Type, &document.Number, &name, &a.Hundredths, &taker, &a.RunCancelled)
		if errors.Is(err, pgx.ErrNoRows) {
			return Advanced{}, nil
		} else if err != nil {
			return Advanced{}, s.db.Wrap(err)
		}
		a.Found, now.Document = true, key.Hash(document)
		now.Status, _ = rail.ParseStatus(status)
		if now.Document != seen.Document {
			return a, nil
		}
		a.Name = name
		if now.Run != seen.Run || now.From != seen.From || now.To != seen.To {
			return a, nil
		}
		if request != "" && taker == request && now.Status >= rule.to {
			if !readIsReplicated {
				// The first attempt may have given up waiting for a standby, and this one writes nothing.
				queryRow, readIsReplicated = s.db.QueryRowReplicated, true
				continue
			}
			a.Repeat, a.OK = true, now.Status.Live()
			return a, nil
		}
		if !slices.Contains(rule.from, now.Status) || a.RunCancelled && step != Exit {
			return a, nil
		}
		tag, err := s.db.ExecReplicated(ctx, `
			UPDATE seatgrid.tickets t SET status = $3, `+rule.request+` = nullif($4, '')
			WHERE id = $1 AND xmin = $2 AND ($5 OR (SELECT status FROM seatgrid.runs WHERE id = t.run_id) <> 'cancelled')`,
			seen.ID, rowVersion, rule.to.String(), request, step == Exit)
		if err != nil {
			return Advanced{}, s.db.Wrap(err)
		}
		if tag.RowsAffected() > 0 {
			a.OK, now.Status = true, rule.to
			return a, nil
		}
	}
}
