package replication

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	// gatherFor lets rows pile up in the socket. Postgres sends each row on its own, and waking up
	// for each one costs both ends more than decoding it.
	gatherFor       = time.Millisecond
	readBufferBytes = 256 << 10
)

// ErrMalformed reports a message whose envelope is cut short.
var ErrMalformed = errors.New("malformed replication data")

// Handler takes what Receive reads. Its functions are called one at a time, in the stream's order,
// and an error from either ends Receive.
type Handler struct {
	// Message takes one pgoutput message. The bytes are valid only during the call.
	Message func(data []byte) error
	// Keepalive, which may be nil, is told how far Postgres has read its WAL. Outside a transaction,
	// every commit before that LSN has been passed to Message. This is the only sign of progress
	// while nobody writes to the published tables.
	Keepalive func(lsn uint64) error
}

// Receive passes the stream to a handler until either fails or ctx ends. It always returns an
// error, and the connection is of no more use after that.
func (c *Conn) Receive(ctx context.Context, handler Handler) error {
	socket := c.PG.Conn()
	stop := context.AfterFunc(ctx, func() { socket.Close() }) // to interrupt a read
	defer stop()
	// With TLS, each row is a record and a read returns one record, so there is nothing to gather.
	_, encrypted := socket.(*tls.Conn)
	c.reader.gather = !encrypted
	c.reader.extendDeadline = func() error { return socket.SetReadDeadline(time.Now().Add(c.silence)) }

	frontend := c.PG.Frontend()
	for {
		message, err := frontend.Receive()
		if err != nil {
			return fmt.Errorf("receive: %w", err)
		}
		switch message := message.(type) {
		case *pgproto3.CopyData:
			if err := handler.dispatch(message.Data); err != nil {
				return err
			}
		case *pgproto3.ErrorResponse:
			return pgconn.ErrorResponseToPgError(message)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return errors.New("the server ended the stream")
		}
	}
}

func (h *Handler) dispatch(data []byte) error {
	switch {
	case len(data) == 0:
	case data[0] == pglogrepl.XLogDataByteID:
		record, err := pglogrepl.ParseXLogData(data[1:])
		if err != nil {
			return fmt.Errorf("%w: %w", ErrMalformed, err)
		}
		return h.Message(record.WALData)
	case data[0] == pglogrepl.PrimaryKeepaliveMessageByteID && h.Keepalive != nil:
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if err != nil {
			return fmt.Errorf("%w: %w", ErrMalformed, err)
		}
		return h.Keepalive(uint64(keepalive.ServerWALEnd))
	}
	return nil
}

// pacedReader stands between the socket and the read buffer. Once streaming has begun, it reads at
// most once per gatherFor unless the socket is filling up, and it gives each read a deadline.
type pacedReader struct {
	socket io.Reader
	// extendDeadline is nil until streaming begins. Before that, pgconn sets the deadlines.
	extendDeadline func() error
	gather         bool
	nextRead       time.Time
}

func (r *pacedReader) Read(p []byte) (int, error) {
	if r.extendDeadline == nil {
		return r.socket.Read(p)
	}
	time.Sleep(time.Until(r.nextRead))
	if err := r.extendDeadline(); err != nil {
		return 0, err
	}
	n, err := r.socket.Read(p)
	if r.gather && n < readBufferBytes/8 {
		r.nextRead = time.Now().Add(gatherFor)
	}
	return n, err
}
