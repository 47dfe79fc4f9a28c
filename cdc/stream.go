package cdc

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	journalEvery     = 100 * time.Millisecond
	idleJournalEvery = time.Second
	// streamSilence ends a connection that ignores our requests for a reply.
	streamSilence = source.SenderSilence + 5*time.Second
	// gatherFor lets rows pile up in the socket. Postgres sends each on its own, and waking up for
	// each costs both ends more than decoding it.
	gatherFor  = time.Millisecond
	readBuffer = 256 << 10
)

// unfollowable marks a stream whose content cannot be trusted, so that only a new snapshot helps.
type unfollowable struct{ error }

// stream is one replication connection at work.
type stream struct {
	conn    *pgconn.PgConn
	reader  *gatheringReader
	lease   *state.Lease
	feed    *feed
	decoder decoder
	server  source.ServerStart
	// journalled is the LSN up to which the journal is written.
	journalled atomic.Uint64
	// replicated is a value of journalled that the synchronous standbys have too. Postgres is told no other.
	replicated atomic.Uint64
}

// gatheringReader reads at most once per gatherFor, unless the socket is filling up.
type gatheringReader struct {
	io.Reader
	// deadline is set once streaming begins.
	deadline func(time.Time) error
	gather   bool
	notUntil time.Time
}

func (r *gatheringReader) Read(p []byte) (int, error) {
	if r.deadline == nil {
		return r.Reader.Read(p)
	}
	time.Sleep(time.Until(r.notUntil))
	if err := r.deadline(time.Now().Add(streamSilence)); err != nil {
		return 0, err
	}
	n, err := r.Reader.Read(p)
	if r.gather && n < readBuffer/8 {
		r.notUntil = time.Now().Add(gatherFor)
	}
	return n, err
}

func openStream(ctx context.Context, lease *state.Lease) (s *stream, err error) {
	s = &stream{lease: lease}
	s.conn, err = lease.Replication(ctx, func(config *pgconn.Config) {
		config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
			s.reader = &gatheringReader{Reader: r}
			return pgproto3.NewFrontend(bufio.NewReaderSize(s.reader, readBuffer), w)
		}
	})
	return s, err
}

// start asks for every transaction after head.
func (s *stream) start(ctx context.Context, slot string, head rail.Position) error {
	s.feed, s.decoder.head = newFeed(head), head
	s.journalled.Store(head.LSN)
	ctx, cancel := context.WithTimeout(ctx, streamSilence)
	defer cancel()
	var err error
	if s.server, err = source.ServerStartOf(ctx, s.conn); err != nil {
		return err
	}
	return pglogrepl.StartReplication(ctx, s.conn, slot, pglogrepl.LSN(head.LSN), pglogrepl.StartReplicationOptions{
		Mode:       pglogrepl.LogicalReplication,
		PluginArgs: []string{"proto_version '1'", "publication_names '" + source.Publication + "'", "binary 'true'", "messages 'true'"},
	})
}

// run receives, journals and acknowledges side by side, so that a stall in one starves no other.
func (s *stream) run(ctx context.Context, counted func(changes int)) error {
	group, ctx := errgroup.WithContext(ctx)
	defer context.AfterFunc(ctx, func() { s.conn.Conn().Close() })()
	// With TLS, each row is a record and a read returns one record, so there is nothing to gather.
	_, encrypted := s.conn.Conn().(*tls.Conn)
	s.reader.deadline, s.reader.gather = s.conn.Conn().SetReadDeadline, !encrypted
	var stopped error
	s.decoder.commit = func(at rail.Position, changes Changes, count int) error {
		counted(count)
		stopped = s.feed.add(ctx, at, changes, s.decoder.asOf)
		return stopped
	}
	group.Go(func() error {
		err := s.receive()
		if stopped != nil {
			return stopped
		}
		return err
	})
	group.Go(func() error { return s.journal(ctx) })
	group.Go(func() error { return s.awaitStandbys(ctx) })
	group.Go(func() error { return s.acknowledge(ctx) })
	return group.Wait()
}

func (s *stream) receive() error {
	for {
		message, err := s.conn.Frontend().Receive()
		if err != nil {
			return fmt.Errorf("receive: %w", err)
		}
		switch message := message.(type) {
		case *pgproto3.CopyData:
			if len(message.Data) == 0 || message.Data[0] != pglogrepl.XLogDataByteID {
				continue
			}
			record, err := pglogrepl.ParseXLogData(message.Data[1:])
			if err == nil {
				err = s.decoder.decode(record.WALData)
			}
			if err != nil {
				return unfollowable{err}
			}
		case *pgproto3.ErrorResponse:
			return pgconn.ErrorResponseToPgError(message)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return errors.New("the server ended the stream")
		}
	}
}

func (s *stream) journal(ctx context.Context) error {
	for written := time.Now(); sleep(ctx, journalEvery); {
		for more := true; more; {
			batch, n := s.feed.unjournalled(time.Since(written) >= idleJournalEvery)
			if n == 0 {
				break
			}
			if err := s.lease.Append(ctx, batch.End, batch.Encode()); err != nil {
				return fmt.Errorf("write the journal: %w", err)
			}
			s.journalled.Store(batch.End.LSN)
			more, written = s.feed.confirm(batch, n), time.Now()
		}
	}
	return context.Cause(ctx)
}

func sleep(ctx context.Context, d time.Duration) (alive bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
