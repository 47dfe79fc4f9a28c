package listener

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/pgoutput"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// The tables that hold what has been read from a railway's own databases. Their tickets become
// ordinary ticket changes, so nothing after the listener needs to tell them from our own.
var (
	followedTickets   = &table{"followed_tickets", []string{"id", "run_id", "seat_index", "from_stop", "to_stop", "status", "mark", "document"}}
	followedProblems  = &table{"followed_problems", []string{"runs"}}
	followedDatabases = &table{"followed_databases", []string{
		"name", "trains", "loaded_trains", "complete_micros", "complete_lsn", "version", "last_day", "fault",
	}}
)

// A copy cannot forget one table's tickets and keep another's, so such a truncation needs a new snapshot.
var errTruncatedWhileFollowing = errors.New("a table of tickets was truncated while a railway's databases are followed")

func readFollowedTicket(row [][]byte) (rail.Ticket, error) {
	t, err := readTicketWithoutDocument(followedTickets, row)
	if err != nil || t.Status == rail.Unreadable {
		return t, err
	}
	if row[6] != nil {
		mark, _ := rail.ParseStatus(string(row[6]))
		t.Status = t.Status.Marked(mark)
	}
	copy(t.Document[:], row[7])
	return t, nil
}

// readAffectedRuns returns the runs that a row of followed_problems names.
func readAffectedRuns(row [][]byte) ([]rail.RunID, error) {
	const emptyArrayBytes = 12
	if len(row[0]) <= emptyArrayBytes {
		return nil, nil
	}
	var runs []rail.RunID
	if pgtype.NewMap().Scan(pgtype.Int8ArrayOID, pgtype.BinaryFormatCode, row[0], &runs) != nil || slices.Max(runs) > maxRunID {
		return nil, followedProblems.unreadable()
	}
	return runs, nil
}

func readFollowedDatabase(row [][]byte) (rail.FollowedDatabase, error) {
	var in integerReader
	database := rail.FollowedDatabase{
		Name:     string(row[0]),
		Complete: rail.Position{Time: in.signed(row[3]), LSN: uint64(in.signed(row[4]))},
		Fault:    string(row[7]),
	}
	types := pgtype.NewMap()
	var editionErr error
	database.Edition, editionErr = readEdition(row[5:7])
	err := errors.Join(editionErr,
		types.Scan(pgtype.TextArrayOID, pgtype.BinaryFormatCode, row[1], &database.Trains),
		types.Scan(pgtype.TextArrayOID, pgtype.BinaryFormatCode, row[2], &database.LoadedTrains))
	if err != nil || in.wrongType || in.invalid {
		return database, followedDatabases.unreadable()
	}
	return database, nil
}

// problem turns a change of followed_problems into claims on the runs that it affects.
func (d *decoder) problem(m *pgoutput.Message) (err error) {
	var before, after []rail.RunID
	if m.Kind != pgoutput.Insert {
		if before, err = readAffectedRuns(m.Old); err != nil {
			return err
		}
	}
	if m.Kind != pgoutput.Delete {
		if after, err = readAffectedRuns(m.New); err != nil {
			return err
		}
	}
	if slices.Equal(before, after) {
		return nil
	}
	for _, run := range after {
		d.change.After = rail.UnplacedClaim(run)
		if err := d.add(cdc.InsertTicket); err != nil {
			return err
		}
	}
	for _, run := range before {
		d.change.Before = rail.UnplacedClaim(run)
		if err := d.add(cdc.DeleteTicket); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) followedDatabase(m *pgoutput.Message) (err error) {
	d.capture.Following = true
	renamed := m.Kind == pgoutput.Update && string(m.Old[0]) != string(m.New[0])
	if m.Kind == pgoutput.Delete || renamed {
		d.change.Followed = rail.FollowedDatabase{Name: string(m.Old[0])}
		if err := d.add(cdc.DeleteFollowed); err != nil || !renamed {
			return err
		}
	}
	if d.change.Followed, err = readFollowedDatabase(m.New); err != nil {
		return err
	}
	return d.add(cdc.PutFollowed)
}

// followedQueries reads the followed tables into a checkpoint that begins on a day.
func (p *partitioner) followedQueries(firstDay rail.Date) []source.SnapshotQuery {
	return []source.SnapshotQuery{
		{SQL: followedDatabases.selectSQL(), Row: p.addFollowedDatabase},
		{SQL: fmt.Sprintf("%s WHERE run_id & %d >= %d", followedTickets.selectSQL(), rail.LastDate, firstDay), Row: p.addFollowedTicket},
		{SQL: followedProblems.selectSQL() + " WHERE runs <> '{}'", Row: p.addProblem},
	}
}

func (p *partitioner) addFollowedDatabase(row [][]byte) (err error) {
	if p.change.Followed, err = readFollowedDatabase(row); err != nil {
		return err
	}
	return p.addToAll(cdc.PutFollowed)
}

func (p *partitioner) addFollowedTicket(row [][]byte) (err error) {
	if p.change.After, err = readFollowedTicket(row); err != nil {
		return err
	}
	return p.addLiveTicket()
}

func (p *partitioner) addProblem(row [][]byte) error {
	runs, err := readAffectedRuns(row)
	if err != nil {
		return err
	}
	for _, run := range runs {
		p.change.After = rail.UnplacedClaim(run)
		if err := p.addLiveTicket(); err != nil {
			return err
		}
	}
	return nil
}
