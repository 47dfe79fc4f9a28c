package writeback_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/writeback"
	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testdb"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const mappingText = `
databases:
  north: %s
tickets:
  - query: SELECT id AS ticket FROM item
    watch:
      item: {id: ticket}
    write_back:
      entered: UPDATE item SET steps = steps || 'in;' WHERE id = $1
      exited: UPDATE item SET steps = steps || 'out;' WHERE id = $1
`

func TestMarksAreDeliveredInOrderWithRetries(t *testing.T) {
	ctx := t.Context()
	ours := testdb.NewRailway(t, 1, "G1 ABC 0")
	address, err := url.Parse(pgtest.Databases(t, 1)[0])
	require.NoError(t, err)
	theirs, err := pgx.Connect(ctx, address.String())
	require.NoError(t, err)
	defer theirs.Close(ctx)
	change := func(sql string) {
		_, err := theirs.Exec(ctx, sql)
		require.NoError(t, err)
	}
	steps := func() (all string) {
		require.NoError(t, theirs.QueryRow(ctx, `SELECT string_agg(steps, ' ' ORDER BY id) FROM item`).Scan(&all))
		return all
	}
	change(`CREATE TABLE item (id bigint PRIMARY KEY, steps text, passenger text, CONSTRAINT stuck CHECK (id <> 1 OR steps <> 'in;'));
		INSERT INTO item VALUES (1, '', 'Li Lei'), (9007199254740993, '', 'Han Meimei')`)

	password, _ := address.User.Password()
	t.Setenv("PGPASSWORD", password)
	address.User = url.User(address.User.Username())
	m, err := mapping.Parse("mapping.yaml", fmt.Appendf(nil, mappingText, address))
	require.NoError(t, err)
	store := followed.NewStore(ours.Cluster)
	require.NoError(t, store.SetDatabases(ctx, []string{"north"}, []string{"*"}))
	for _, key := range []string{"1", "9007199254740993"} {
		for _, step := range []string{"collected", "entered", "exited"} {
			ours.Exec(0, `INSERT INTO seatgrid.followed_marks (database, part, key, step) VALUES ('north', $1, $2, $3)`, m.Parts[0].Name, key, step)
		}
	}
	backlog := func() followed.Backlog {
		backlogs, err := store.Backlogs(ctx)
		require.NoError(t, err)
		return backlogs["north"]
	}
	assert.Equal(t, 6, backlog().Marks)

	// The first ticket's entry is refused. That holds back its exit, and nothing of the other ticket.
	sender := writeback.Sender{Store: store}
	require.ErrorContains(t, sender.Drain(ctx, m), "write_back of entered to database north")
	_ = sender.Drain(ctx, m) // it fails again only if the first pause is already over
	assert.Equal(t, " in;out;", steps())
	assert.Equal(t, 2, backlog().Marks)
	assert.Contains(t, backlog().Failure, "23514")
	assert.NotContains(t, backlog().Failure, "Li Lei")

	change(`ALTER TABLE item DROP CONSTRAINT stuck`)
	ours.Exec(0, `UPDATE seatgrid.followed_marks SET due_at = now() WHERE due_at IS NOT NULL`)
	require.NoError(t, sender.Drain(ctx, m))
	assert.Equal(t, "in;out; in;out;", steps())
	assert.Equal(t, followed.Backlog{}, backlog())
}
