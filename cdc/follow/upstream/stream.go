package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc/pgoutput"
	"github.com/seatgrid/seatgrid/cdc/replication"
	"github.com/seatgrid/seatgrid/internal/source"
)

// Route asks for the keys of a table's changed rows.
type Route struct {
	// Watch is the caller's own number, which each Change repeats.
	Watch   int
	Columns []string
}

// Stream is a started stream of changed keys.
type Stream struct {
	conn   *replication.Conn
	parser pgoutput.Parser
	queue  *Queue
	// routes is by the table's OID.
	routes map[uint32][]Route
	// places has, for each table that was described and each of its routes, the place of each column in a row.
	places map[uint32][][]int
	// key is scratch space.
	key []byte
}

// StartStream starts the slot's stream after an LSN. It fails if the slot has moved past that. Run must follow.
func (c *Conn) StartStream(ctx context.Context, publication string, after uint64, routes map[uint32][]Route, queue *Queue) (*Stream, error) {
	s := &Stream{parser: pgoutput.Parser{Text: true}, queue: queue, routes: routes, places: map[uint32][][]int{}}
	options := replication.Options{Slot: c.Database.Slot, Publication: publication, After: after, Silence: 2 * source.SenderSilence}
	err := whileSlotInUse(ctx, func() (err error) {
		s.conn, err = c.openReplication(ctx)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
		defer cancel()
		if err := s.conn.Start(ctx, options); err != nil {
			source.Hangup(s.conn.PG)
			return err
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("start the stream: %w", err)
	}
	// Postgres would silently begin at the later position. Nobody else can move the slot from now on.
	slot, err := c.Slot(ctx)
	if err == nil && slot.Confirmed > after {
		err = errors.New("something else has moved the replication slot on")
	}
	if err != nil {
		source.Hangup(s.conn.PG)
		return nil, err
	}
	return s, nil
}

// Run fills the queue until the stream fails or ctx ends, and then disconnects. It always returns an error.
// flushed is as for [replication.Conn.Acknowledge].
func (s *Stream) Run(ctx context.Context, flushed func() uint64) error {
	defer source.Hangup(s.conn.PG)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.conn.Acknowledge(ctx, flushed) })
	group.Go(func() error {
		return s.conn.Receive(ctx, replication.Handler{
			Message:   func(data []byte) error { return s.handle(ctx, data) },
			Keepalive: s.keepalive,
		})
	})
	return group.Wait()
}

func (s *Stream) keepalive(lsn uint64) error {
	if !s.parser.InTransaction() {
		s.queue.keepalive(lsn)
	}
	return nil
}

func (s *Stream) handle(ctx context.Context, data []byte) error {
	m, err := s.parser.Parse(data)
	if err != nil {
		return err
	}
	switch m.Kind {
	case pgoutput.Describe:
		return s.describe(m.Relation)
	case pgoutput.Insert, pgoutput.Update, pgoutput.Delete:
		return s.change(ctx, m)
	case pgoutput.Commit:
		s.queue.commit(m.XID, m.EndLSN)
	case pgoutput.Truncate:
		if slices.ContainsFunc(m.Truncated, func(r *pgoutput.Relation) bool { return s.routes[r.OID] != nil }) {
			return ErrCatalogChanged
		}
	}
	return nil
}

// describe selects the columns that a table's routes need. The stream gives the old value of a column only if that
// is in the replica identity.
func (s *Stream) describe(relation *pgoutput.Relation) error {
	var (
		selected []string
		places   [][]int
	)
	for _, route := range s.routes[relation.OID] {
		var ofRoute []int
		for _, name := range route.Columns {
			if !slices.ContainsFunc(relation.Columns, func(c pgoutput.Column) bool { return c.Name == name && c.Key }) {
				return fmt.Errorf("%w: the stream of %s.%s lacks the key column %s", ErrCatalogChanged, relation.Schema, relation.Name, name)
			}
			if !slices.Contains(selected, name) {
				selected = append(selected, name)
			}
			ofRoute = append(ofRoute, slices.Index(selected, name))
		}
		places = append(places, ofRoute)
	}
	s.places[relation.OID] = places
	return relation.Select(selected...)
}

// change queues a row's old key if it has one, and its new key.
func (s *Stream) change(ctx context.Context, m *pgoutput.Message) error {
	routes := s.routes[m.Relation.OID]
	for i, places := range s.places[m.Relation.OID] {
		if m.OldRow != pgoutput.NoOldRow {
			if err := s.add(ctx, routes[i], places, m.Old, m.XID); err != nil {
				return err
			}
		}
		if m.Kind != pgoutput.Delete {
			if err := s.add(ctx, routes[i], places, m.New, m.XID); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Stream) add(ctx context.Context, route Route, places []int, row pgoutput.Row, xid uint32) error {
	s.key = s.key[:0]
	for i, place := range places {
		if row[place] == nil {
			return nil // no ticket can carry a null key
		}
		if i > 0 {
			s.key = append(s.key, KeySeparator...)
		}
		s.key = append(s.key, row[place]...)
	}
	return s.queue.add(ctx, Change{Watch: route.Watch, Key: string(s.key), xid: xid})
}
