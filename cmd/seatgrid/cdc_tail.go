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
	signal.Ignore(syscall.SIGPIPE)
	err := c.with(ctx, func(cluster *source.Cluster) error { return c.tail(ctx, cluster) })
	if errors.Is(err, syscall.EPIPE) && errors.As(err, new(*os.PathError)) || c.Follow && ctx.Err() != nil {
		return nil //nolint:nilerr // the reader has had enough
	}
	return err
}

func (c *tailCommand) tail(ctx context.Context, cluster *source.Cluster) error {
	from, fromErr := parseMoment("--from", c.From, cluster)
	to, toErr := parseMoment("--to", c.To, cluster)
	only, filterErr := c.filter(cluster.DocumentKey())
	if err := errors.Join(fromErr, toErr, filterErr); err != nil {
		return err
	}
	lines := newLineWriter(ctx, cluster, only, os.Stdout)
	var short []string
	err := cdc.Tail{
		From: from, To: to, Follow: c.Follow, Each: lines.write, Idle: lines.out.Flush,
		Short: func(source rail.Source, end rail.Position) {
			short = append(short, fmt.Sprintf("The journal of source %d ends at %s; it goes on when a node follows that source.\n", source+1, cdc.Stamp(end)))
		},
	}.Run(ctx, cluster.Sources)
	err = errors.Join(err, lines.out.Flush())
	fmt.Fprint(os.Stderr, strings.Join(short, ""))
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

// changeFilter's zero fields let everything through.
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

// admits reports whether a run and a document pass, short of the train, which takes the timetable.
func (f *changeFilter) admits(run rail.RunID, document rail.DocumentHash) bool {
	return (f.date == 0 || f.date == run.Date()) && (f.document == rail.DocumentHash{} || f.document == document)
}

func (f *changeFilter) admitsTrip(trip *timetable.Trip) bool {
	return f.train == "" || trip != nil && trip.IsCalled(f.train)
}
