package listener

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/replication"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	// streamSilence ends a connection that ignores our requests for a reply.
	streamSilence = source.SenderSilence + 5*time.Second
	// standbyTimeout bounds one wait for standbys, because a snapshot waits for that transaction.
	standbyTimeout = 5 * time.Second
)

// decodeError marks a stream whose content cannot be trusted.
type decodeError struct{ error }

// needsSnapshot reports whether a stream ended in a way that starting it again would only repeat.
func needsSnapshot(err error) bool {
	return errors.As(err, &decodeError{}) || errors.Is(err, replication.ErrMalformed)
}

// stream is one replication connection at work. Its LSNs keep this order:
//
//	acknowledged to Postgres ≤ replicated ≤ journalled ≤ the end of the feed
type stream struct {
	term    *term
	conn    *replication.Conn
	decoder decoder
	feed    *feed
	// server identifies the server that sends the stream. Only its standbys count.
	server source.ServerStart
	// journalled is the LSN up to which the journal is written.
	journalled atomic.Uint64
	// replicated is a past value of journalled that the synchronous standbys have too.
	replicated atomic.Uint64
}

// startStream asks Postgres for every transaction after head.
func (t *term) startStream(ctx context.Context, conn *replication.Conn, slot string, head rail.Position, capture source.Capture) (*stream, error) {
	ctx, cancel := context.WithTimeout(ctx, streamSilence)
	defer cancel()
	server, err := source.ServerStartOf(ctx, conn.PG)
	if err != nil {
		return nil, err
	}
	s := &stream{
		term:    t,
		conn:    conn,
		decoder: decoder{key: t.listener.Snapshots.Key, capture: capture, head: head, now: t.db.Clock.Now},
		feed:    newFeed(head),
		server:  server,
	}
	s.journalled.Store(head.LSN)
	return s, conn.Start(ctx, replication.Options{
		Slot: slot, Publication: source.Publication, After: head.LSN, Binary: true, Messages: true, Silence: streamSilence,
	})
}

// run runs the stream's loops side by side, so that a stall in one starves no other. It returns the
// error of the first that fails.
func (s *stream) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.receive(ctx) })
	group.Go(func() error { return s.writeJournal(ctx) })
	group.Go(func() error { return s.awaitStandbys(ctx) })
	group.Go(func() error { return s.conn.Acknowledge(ctx, s.replicated.Load) })
	group.Go(func() error { return watchTime(ctx, s.term.db, s.feed) })
	return group.Wait()
}

// receive decodes the stream into the feed.
func (s *stream) receive(ctx context.Context) error {
	// The feed fails only when ctx ends, which says nothing against the stream's content.
	var feedErr error
	counter := &s.term.listener.changes
	s.decoder.commit = func(at rail.Position, changes cdc.Changes, count int) error {
		counter.Add(uint64(count))
		feedErr = s.feed.add(ctx, at, changes, s.decoder.asOf)
		return feedErr
	}
	return s.conn.Receive(ctx, replication.Handler{Message: func(data []byte) error {
		err := s.decoder.decode(data)
		if err != nil && feedErr == nil {
			return decodeError{err}
		}
		return err
	}})
}

// writeJournal copies the feed into the journal. It writes once in each period, and more often only
// while a whole batch is waiting.
func (s *stream) writeJournal(ctx context.Context) error {
	lastWrite := time.Now()
	for pace.Sleep(ctx, cdc.JournalEvery) {
		for behind := true; behind; {
			evenIdle := time.Since(lastWrite) >= cdc.IdleJournalEvery
			batch, joined := s.feed.unjournalled(evenIdle)
			if joined == 0 {
				break
			}
			if err := s.term.lease.Append(ctx, batch.End, batch.Encode()); err != nil {
				return fmt.Errorf("write the journal: %w", err)
			}
			s.journalled.Store(batch.End.LSN)
			behind = s.feed.confirm(batch, joined)
			lastWrite = time.Now()
		}
	}
	return context.Cause(ctx)
}

// awaitStandbys keeps s.replicated close behind s.journalled, for as long as the standbys keep up.
// It commits a transaction that waits for them. Once that returns, they have all earlier WAL too.
// [replication.Conn.Acknowledge] explains why no other position may be acknowledged.
func (s *stream) awaitStandbys(ctx context.Context) error {
	for pace.Sleep(ctx, replication.AcknowledgeEvery) {
		journalled := s.journalled.Load()
		if journalled == s.replicated.Load() {
			continue
		}
		waiting, cancel := context.WithTimeout(ctx, standbyTimeout)
		err := s.term.lease.AwaitStandbys(waiting, s.server)
		cancel()
		// A failure only leaves the slot where it is. The stream goes on, and so do answers.
		if err == nil {
			s.replicated.Store(journalled)
		}
	}
	return context.Cause(ctx)
}
