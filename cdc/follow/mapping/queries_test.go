package mapping_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/place"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestKeysOfAnyTypeFindTheirTickets(t *testing.T) {
	ctx := t.Context()
	conn, err := pgx.Connect(ctx, pgtest.Databases(t, 1)[0])
	require.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `
		CREATE TABLE "Sale" (office char(4), "No" bigint, buyer uuid, PRIMARY KEY (office, "No"));
		CREATE TABLE buyer (id uuid PRIMARY KEY, document bytea);
		INSERT INTO buyer VALUES ('00000000-0000-0000-0000-000000000001', 'E123');
		INSERT INTO "Sale" VALUES ('a', 9223372036854775807, '00000000-0000-0000-0000-000000000001'), ('a', 1, NULL), ('b', 9223372036854775807, NULL)`)
	require.NoError(t, err)
	m, err := mapping.Parse("mapping.yaml", []byte(`
databases: {north: "postgres://reader@db1/sales"}
tickets:
  query: |
    SELECT (office, "No") AS ticket, office::text, "No", b.id AS buyer, 'G1' AS train, 20270110 AS date, 1 AS from_stop, 2 AS to_stop,
           'standing' AS class, NULL AS coach, NULL AS seat, 'paid' AS "Status", document AS id_number
    FROM "Sale" LEFT JOIN buyer b ON b.id = buyer
  watch:
    '"Sale"': {office: office, No: No}
    buyer: {id: buyer}
`))
	require.NoError(t, err)
	queries, err := m.Parts[0].Describe(ctx, conn)
	require.NoError(t, err)
	read := func(sql string, arrays ...string) [][][]byte {
		var parameters [][]byte
		for _, array := range arrays {
			parameters = append(parameters, []byte(array))
		}
		result := conn.PgConn().ExecParams(ctx, sql, parameters, nil, nil, nil).Read()
		require.NoError(t, result.Err)
		return result.Rows
	}
	assert.Len(t, read(queries.All), 3)
	sale, buyer := queries.Tables[0], queries.Tables[1]
	assert.Len(t, read(sale.ByKey, `{"a   ","b   "}`, `{1,9223372036854775807}`), 2, "the arrays are read as pairs")

	rows := read(buyer.ByKey, `{00000000-0000-0000-0000-000000000001}`)
	require.Len(t, rows, 1)
	assert.Equal(t, "E123", string(rows[0][place.IDNumber]))
	assert.Equal(t, "paid", string(rows[0][place.Status]))
	assert.Equal(t, "a   ", string(rows[0][sale.FirstValue]), "a carried key is spelled as the table's own")
	assert.Equal(t, `("a   ",9223372036854775807)`, string(rows[0][place.Ticket]))
	assert.Equal(t, rows, read(queries.ByTicket, `{"(\"a   \",9223372036854775807)"}`))
}
