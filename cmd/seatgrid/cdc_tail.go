package main

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

type tailCommand struct {
	databases `embed:""`
	From      string `placeholder:"T" help:"Begin with this position or RFC 3339 time (default the start of the journal)."`
	To        string `placeholder:"T" help:"End with this position or RFC 3339 time (default now)."`
	Follow    bool   `short:"f" help:"Wait for more changes."`
	Train     string `help:"Only this train number or trip_id."`
	Date      string `help:"Only runs of this service date."`
	Document  string `placeholder:"NUMBER" help:"Only this passenger: a document number, or its hash as a line shows it."`
	IDType    string `name:"id-type" default:"resident" help:"The type of that document (default ${default})."`
}

func (c *tailCommand) Run(ctx context.Context) error {
	// With the signal ignored, a pipe that closes, as head's does, is an error from writing to stdout.
	signal.Ignore(syscall.SIGPIPE)
	err := c.with(ctx, func(cluster *source.Cluster) error { return c.tail(ctx, cluster) })
	_, isFileError := errors.AsType[*os.PathError](err) // a broken connection to Postgres is EPIPE too
	pipeClosed := isFileError && errors.Is(err, syscall.EPIPE)
	interrupted := c.Follow && ctx.Err() != nil
	if pipeClosed || interrupted {
		return nil // both are how a reader ends the command
	}
	return err
}

func (c *tailCommand) tail(ctx context.Context, cluster *source.Cluster) error {
	from, fromErr := parseMoment("--from", c.From, cluster)
	to, toErr := parseMoment("--to", c.To, cluster)
	filter, filterErr := c.filter(cluster.DocumentKey())
	if err := errors.Join(fromErr, toErr, filterErr); err != nil {
		return err
	}
	lines := newLineWriter(importer.New(cluster), filter, os.Stdout)
	// Notes about journals that end early are kept for last, so that they come after every line.
	var notes strings.Builder
	tail := cdc.Tail{
		From:   from,
		To:     to,
		Follow: c.Follow,
		Each:   func(t *cdc.Transaction) error { return lines.write(ctx, t) },
		Idle:   lines.out.Flush,
		Short: func(number rail.Source, end rail.Position) {
			fmt.Fprintf(&notes, "The journal of source %d ends at %s; it goes on when a node follows that source.\n", number.Ordinal(), cdc.Stamp(end))
		},
	}
	err := tail.Run(ctx, cluster.Sources)
	err = errors.Join(err, lines.out.Flush())
	fmt.Fprint(os.Stderr, notes.String())
	return err
}

func parseMoment(flag, text string, cluster *source.Cluster) ([]rail.Position, error) {
	if text == "" {
		return nil, nil
	}
	positions, err := cdc.ParseMoment(text, len(cluster.Sources))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return positions, nil
}

// changeFilter is the flags that choose which changes to print. A zero field lets everything through.
type changeFilter struct {
	train    string
	date     rail.Date
	document rail.DocumentHash
}

func (c *tailCommand) filter(key rail.DocumentKey) (f changeFilter, err error) {
	f.train = strings.TrimSpace(c.Train)
	if c.Date != "" {
		if f.date, err = rail.ParseDate(c.Date); err != nil {
			return f, fmt.Errorf("--date: %w", err)
		}
	}
	if hash, err := hex.DecodeString(strings.TrimSpace(c.Document)); err == nil && len(hash) == len(f.document) {
		f.document = rail.DocumentHash(hash)
	} else {
		f.document = key.Hash(rail.Document{Type: c.IDType, Number: c.Document})
	}
	if c.Document != "" && f.document == (rail.DocumentHash{}) {
		return f, errors.New("--document is blank; give a document number or its hash")
	}
	return f, nil
}

// matches reports whether a run and a document pass --date and --document. A zero run, which is the side
// that an insert or a delete lacks, never does.
func (f *changeFilter) matches(run rail.RunID, document rail.DocumentHash) bool {
	dateMatches := f.date == 0 || f.date == run.Date()
	documentMatches := f.document == rail.DocumentHash{} || f.document == document
	return run != 0 && dateMatches && documentMatches
}

// matchesTrip reports whether a trip passes --train. trip is nil if no timetable knows the run.
func (f *changeFilter) matchesTrip(trip *timetable.Trip) bool {
	return f.train == "" || (trip != nil && trip.IsCalled(f.train))
}
