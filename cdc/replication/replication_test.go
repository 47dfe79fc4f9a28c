package replication_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc/pgoutput"
	"github.com/seatgrid/seatgrid/cdc/replication"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func dialer(url string) replication.Dial {
	return func(ctx context.Context, tune func(*pgconn.Config)) (*pgconn.PgConn, error) {
		config, err := pgconn.ParseConfig(url)
		if err != nil {
			return nil, err
		}
		config.RuntimeParams["replication"] = "database"
		tune(config)
		return pgconn.ConnectConfig(ctx, config)
	}
}

// keyReader puts into words the keys that change.
type keyReader struct {
	parser  pgoutput.Parser
	changes []string
}

func (r *keyReader) read(data []byte) error {
	m, err := r.parser.Parse(data)
	if err != nil {
		return err
	}
	switch m.Kind {
	case pgoutput.Describe:
		return m.Relation.Select("line", "id")
	case pgoutput.Truncate:
		r.changes = append(r.changes, "T "+m.Truncated[0].Name)
	case pgoutput.Insert, pgoutput.Update, pgoutput.Delete:
		change := string(m.Kind)
		if m.OldRow == pgoutput.OldKey {
			change += fmt.Sprintf(" from %s", m.Old)
		}
		if m.Kind != pgoutput.Delete {
			change += fmt.Sprintf(" to %s", m.New)
		}
		r.changes = append(r.changes, change)
	}
	return nil
}

func TestFollowingTheKeysOfAnyTable(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	url := pgtest.Databases(t, 1)[0]
	db, err := pgx.Connect(ctx, url)
	require.NoError(t, err)
	defer db.Close(t.Context())
	_, err = db.Exec(ctx, `
		CREATE TABLE sales (id int, note text, line text, PRIMARY KEY (id, line));
		CREATE PUBLICATION sales FOR TABLE sales`)
	require.NoError(t, err)

	conn, err := replication.Open(ctx, dialer(url))
	require.NoError(t, err)
	defer conn.PG.Close(t.Context())
	_, err = pglogrepl.CreateReplicationSlot(ctx, conn.PG, "sales", "pgoutput", pglogrepl.CreateReplicationSlotOptions{Temporary: true})
	require.NoError(t, err)
	require.NoError(t, conn.Start(ctx, replication.Options{Slot: "sales", Publication: "sales", Silence: time.Minute}))

	_, err = db.Exec(ctx, `
		INSERT INTO sales VALUES (1, NULL, 'a');
		UPDATE sales SET note = 'paid';
		UPDATE sales SET id = 2;
		DELETE FROM sales;
		TRUNCATE sales`)
	require.NoError(t, err)
	// Only a keepalive can carry the stream past a change that is not published.
	_, err = db.Exec(ctx, `CREATE TABLE unpublished ()`)
	require.NoError(t, err)
	var written int64
	require.NoError(t, db.QueryRow(ctx, `SELECT (pg_current_wal_lsn() - '0/0')::bigint`).Scan(&written))

	reader := keyReader{parser: pgoutput.Parser{Text: true}}
	var reached atomic.Uint64
	keepalive := func(lsn uint64) error { //nolint:unparam // Handler fixes the signature
		if !reader.parser.InTransaction() {
			reached.Store(lsn)
		}
		return nil
	}
	streaming, stop := context.WithCancel(ctx)
	defer stop()
	var loops errgroup.Group
	loops.Go(func() error {
		return conn.Receive(streaming, replication.Handler{Message: reader.read, Keepalive: keepalive})
	})
	loops.Go(func() error { return conn.Acknowledge(streaming, reached.Load) })

	require.Eventually(t, func() bool {
		var confirmed int64
		err := db.QueryRow(ctx, `SELECT (confirmed_flush_lsn - '0/0')::bigint FROM pg_replication_slots WHERE slot_name = 'sales'`).Scan(&confirmed)
		return err == nil && confirmed >= written
	}, 30*time.Second, 20*time.Millisecond, "the slot does not move on")
	stop()
	require.Error(t, loops.Wait())
	require.Equal(t, []string{"I to [a 1]", "U to [a 1]", "U from [a 1] to [a 2]", "D from [a 2]", "T sales"}, reader.changes)
}
