package replication

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Conn is a logical replication connection.
type Conn struct {
	// PG takes replication commands and SQL until Start is called. The caller closes it.
	PG *pgconn.PgConn

	reader *pacedReader
	// silence is Options.Silence, once Start has been called.
	silence time.Duration
}

// Dial connects with the parameter replication=database. It must pass its configuration to tune
// before it connects.
type Dial func(ctx context.Context, tune func(*pgconn.Config)) (*pgconn.PgConn, error)

// Open connects through dial.
func Open(ctx context.Context, dial Dial) (*Conn, error) {
	c := &Conn{}
	pg, err := dial(ctx, func(config *pgconn.Config) {
		config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
			c.reader = &pacedReader{socket: r}
			return pgproto3.NewFrontend(bufio.NewReaderSize(c.reader, readBufferBytes), w)
		}
	})
	if err != nil {
		return nil, err
	}
	c.PG = pg
	return c, nil
}

// Options says what to stream.
type Options struct {
	// Slot and Publication must be plain lower-case names, which need no quotes in SQL.
	Slot, Publication string
	// After is the LSN after which the first transaction commits. Postgres starts from the slot's
	// confirmed position instead, if that is later.
	After uint64
	// Binary asks for values in their binary format, in place of text.
	Binary bool
	// Messages asks for what is written with pg_logical_emit_message.
	Messages bool
	// Silence is how long Postgres may send nothing before Receive fails. Acknowledge asks for a
	// reply several times a second, but a busy sender answers only at half its wal_sender_timeout.
	Silence time.Duration
}

// Start asks Postgres to stream a slot through pgoutput.
func (c *Conn) Start(ctx context.Context, o Options) error {
	c.silence = o.Silence
	// Postgres before version 14 refuses the last two options, even when they are false.
	arguments := []string{"proto_version '1'", fmt.Sprintf("publication_names '%s'", strings.ReplaceAll(o.Publication, "'", "''"))}
	if o.Binary {
		arguments = append(arguments, "binary 'true'")
	}
	if o.Messages {
		arguments = append(arguments, "messages 'true'")
	}
	return pglogrepl.StartReplication(ctx, c.PG, o.Slot, pglogrepl.LSN(o.After), pglogrepl.StartReplicationOptions{
		Mode:       pglogrepl.LogicalReplication,
		PluginArgs: arguments,
	})
}
