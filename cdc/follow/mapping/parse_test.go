package mapping

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

const good = `databases:
  north: postgres://reader@db1/sales
  south: postgres://reader@db2:6432/sales?sslmode=verify-full
trains: G*, K55[14]
tickets:
  - shards: 0-1
    query: |
      SELECT * FROM item_{shard}
    watch:
      orders_{shard}: {id: order_key}
      item_{shard}: {id: ticket}
    write_back:
      entered: UPDATE item_{shard} SET state = 20 WHERE id = $1;
`

func parseWith(old, text string) (*Mapping, error) {
	return Parse("mapping.yaml", []byte(strings.Replace(good, old, text, 1)))
}

func TestAnEntryBecomesOnePartForEachShard(t *testing.T) {
	m, err := parseWith("", "")
	require.NoError(t, err)
	assert.Equal(t, "seatgrid", m.Publication)
	assert.True(t, m.Sells("K554"))
	assert.False(t, m.Sells("D1"))
	require.Len(t, m.Parts, 2)
	assert.Equal(t, Part{
		Name: "item_1", Query: "SELECT * FROM item_1", Line: 7, file: "mapping.yaml",
		Watch:     []Watch{{"orders_1", []Key{{"id", "order_key"}}, 10}, {"item_1", []Key{{"id", "ticket"}}, 11}},
		WriteBack: map[rail.Status]string{rail.Entered: "UPDATE item_1 SET state = 20 WHERE id = $1"},
	}, m.Parts[1])
}

func TestShardsKeepTheirLeadingZeros(t *testing.T) {
	for shards, want := range map[string]string{
		"08-11": "08 09 10 11", "8-11": "8 9 10 11", "[007, 010]": "007 010", "0 - 1, 5": "0 1 5", "[east, west]": "east west", "00..01": "00 01",
	} {
		m, err := parseWith("0-1", shards)
		require.NoError(t, err, shards)
		var got []string
		for _, part := range m.Parts {
			got = append(got, strings.TrimPrefix(part.Name, "item_"))
		}
		assert.Equal(t, want, strings.Join(got, " "))
	}
}

func TestWhatFollowsAStatementIsDropped(t *testing.T) {
	for _, statement := range []string{"SELECT 1", `SELECT ';--', "a;b", E'\';', $x$;$$)$x$, a$1`, "SELECT 1 -- one;\n, /* ( /* ; */ */ 2"} {
		for _, ending := range []string{"", ";", " ;; -- that's all", "\n-- done\n", " /* a; b */;"} {
			got, parameters, err := scanStatement(statement+ending, true)
			require.NoError(t, err, statement+ending)
			assert.Equal(t, statement, got)
			assert.Empty(t, parameters)
		}
	}
}

func TestANoBreakSpaceIsASpaceOutsideQuotes(t *testing.T) {
	got, _, err := scanStatement("SELECT\u00a0'a\u00a0b'", true)
	require.NoError(t, err)
	assert.Equal(t, "SELECT 'a\u00a0b'", got)
}

func TestAMistakeNamesItsLineAndCause(t *testing.T) {
	for _, c := range []struct {
		old, text string
		line      int
		cause     string
	}{
		{"reader@db1", "reader:hunter2@db1", 2, "no password"},
		{"reader@db1", "reader:1/hunter2@db1", 2, "no password"},
		{"db1/sales", "db1/sales?pass%77ord=hunter2", 2, "no password"},
		{"postgres://reader@db1/sales", "host=db1 password=hunter2", 2, "no password"},
		{"postgres://reader@db1", "mysql://reader@db1", 2, "not a Postgres URL"},
		{"db2:6432", "DB1:5432", 3, "same database as north"},
		{"trains:", "train:", 4, "unknown key"},
		{"K55[14]", "K55[14", 4, "not a glob"},
		{"trains: G*, K55[14]", "publication: a;b", 4, "publication's name"},
		{"0-1", "5-1", 6, "should rise"},
		{"0-1", "0-015", 6, "leading zeros"},
		{"0-1", "0-99999999", 6, "at most"},
		{"0-1", "[1, 0-1]", 6, "given twice"},
		{"0-1", "a;b", 6, "not a shard"},
		{"shards: 0-1", "shards:", 7, "has no `shards`"},
		{"FROM item_{shard}", "FROM item", 7, "once for each shard"},
		{"FROM item_{shard}", "FROM item_{shard}; DELETE FROM item", 7, "second statement"},
		{"FROM item_{shard}", "FROM item_{shard}) x, (SELECT 1", 7, "brackets"},
		{"FROM item_{shard}", "FROM item_{shard} WHERE a = 'b", 7, "never closed"},
		{"|\n      SELECT * FROM item_{shard}", ">\n      SELECT * FROM item_{shard} -- all\n      WHERE live", 7, "would hide"},
		{"{id: ticket}", "", 11, "each column"},
		{"{id: ticket}", "{id}", 11, "each column"},
		{"entered:", "boarded:", 13, "unknown key"},
		{"entered:", "exited:\n      entered:", 13, "has no statement"},
		{"$1", "$2", 13, "must use $1"},
	} {
		_, err := parseWith(c.old, c.text)
		var mistake *input.FileError
		if assert.ErrorAs(t, err, &mistake, c.text) {
			assert.Equal(t, c.line, mistake.Line, c.text)
			assert.Contains(t, mistake.Cause, c.cause)
			assert.NotContains(t, mistake.Cause, "hunter2")
		}
	}
}

func TestAConnectionIsReadOnlyAndKeepsTheRuleOnTLS(t *testing.T) {
	config, err := Database{Name: "north", URL: "postgres://reader@db1/sales?sslmode=prefer"}.Config()
	require.NoError(t, err)
	assert.Equal(t, "on", config.RuntimeParams["default_transaction_read_only"])
	assert.NotNil(t, config.AfterNetConnect)
}

func TestASafeErrorQuotesNoRow(t *testing.T) {
	err := SafeError(&pgconn.PgError{Code: "22P02", Message: `invalid input syntax for type bigint: "11010519491231002X"`})
	assert.NotContains(t, err.Error(), "110105")
	assert.Equal(t, "22P02", source.SQLState(err))
	assert.ErrorContains(t, SafeError(&pgconn.PgError{Code: "42703", Message: "column i.car does not exist"}), "i.car")
}
