package mapping

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/seatgrid/seatgrid/cdc/follow/place"
)

// Queries is the SQL that reads one part from one database.
//
// All of the queries return rows of one layout, which must be read in text format: first the values that package
// place reads, and then the keys of each watched table. A key has the type of the table's own column, so that its text
// is the same as in the change stream.
type Queries struct {
	// All reads every ticket.
	All string
	// ByTicket reads the tickets in $1, which is a text[].
	ByTicket string
	// Tables is in the order of Part.Watch.
	Tables []Table
	// TicketType is the SQL type of the ticket column.
	TicketType string
}

// Table is a watched table, as one database has it.
type Table struct {
	OID  uint32
	Name string // with its schema, and quoted where SQL needs it
	// Leaves is the table itself, with every table that is a partition of it or inherits from it.
	Leaves []uint32
	// Columns is the watched key, in the order of Watch.Keys.
	Columns []string
	// ByKey reads the tickets that carry some keys. It takes one text[] for each column, all of one length.
	ByKey string
	// FirstValue is the index, in a row, of the value of the key's first column. The others follow it.
	FirstValue int
}

// column is a column of a query or a table.
type column struct {
	name    string
	sqlType string
	typeOID uint32
	// comparable is false for a type, such as ROW(a, b) has, into which a text cannot be turned back.
	comparable bool
}

// sql names a column of the part's query from outside it.
func (c column) sql() string { return "q." + pgx.Identifier{c.name}.Sanitize() }

// requiredColumns has the columns that a query needs. Any one of a group will do.
var requiredColumns = [][]place.Column{
	{place.Ticket}, {place.TripID, place.Train}, {place.ServiceDate, place.Date}, {place.FromStop, place.From},
	{place.ToStop, place.To}, {place.Class}, {place.Coach}, {place.Seat}, {place.Status},
}

// Describe builds the part's queries for one database, without reading a row. If the part does not fit
// the database, the error is an *input.FileError.
func (p *Part) Describe(ctx context.Context, conn *pgx.Conn) (*Queries, error) {
	columns, err := p.queryColumns(ctx, conn)
	if err != nil {
		return nil, err
	}
	values, err := p.placedValues(columns)
	if err != nil {
		return nil, err
	}
	var queries Queries
	var conditions []string // by table
	for _, watch := range p.Watch {
		table, keys, err := p.describeTable(ctx, conn, watch)
		if err != nil {
			return nil, err
		}
		table.FirstValue = len(values)
		var carriers []column
		for i, key := range watch.Keys {
			carrier, found := findColumn(columns, key.Carrier)
			if !found {
				return nil, p.Fault(watch.Line, "the query has no column %s to carry the key of %s", key.Carrier, table.Name)
			}
			carriers = append(carriers, carrier)
			values = append(values, carrier.sql()+"::"+keys[i].sqlType)
		}
		queries.Tables = append(queries.Tables, table)
		conditions = append(conditions, keyCondition(carriers, keys))
	}
	queries.All = "SELECT " + strings.Join(values, ", ") + " FROM (\n" + p.Query + "\n) q"
	ticket, _ := findColumn(columns, place.Ticket.String())
	queries.TicketType = ticket.sqlType
	queries.ByTicket = queries.All + " WHERE " + keyCondition([]column{ticket}, []column{ticket})
	for i, condition := range conditions {
		queries.Tables[i].ByKey = queries.All + " WHERE " + condition
	}
	return &queries, nil
}

func (p *Part) queryColumns(ctx context.Context, conn *pgx.Conn) ([]column, error) {
	const opening = "SELECT * FROM (\n"
	description, err := conn.PgConn().Prepare(ctx, "", opening+p.Query+"\n) q", nil)
	if refusal, refused := errors.AsType[*pgconn.PgError](err); refused && isAboutSQL(refusal) {
		return nil, p.Fault(p.lineAt(int(refusal.Position)-len(opening)), "Postgres refuses the query: %s", refusal.Message)
	}
	if err != nil {
		return nil, err
	}
	var names []string
	var types []uint32
	for _, field := range description.Fields {
		if slices.Contains(names, field.Name) {
			return nil, p.Fault(p.Line, "the query has two columns called %s; rename or remove one", field.Name)
		}
		names = append(names, field.Name)
		types = append(types, field.DataTypeOID)
	}
	rows, _ := conn.Query(ctx, `
		SELECT c.name, format_type(t.oid, -1), t.oid, t.typtype <> 'p' AND t.typarray <> 0 AND t.typcategory <> 'A'
		FROM unnest($1::text[], $2::oid[]) c (name, type) JOIN pg_type t ON t.oid = c.type`, names, types)
	return pgx.CollectRows(rows, scanColumn)
}

// isAboutSQL tells a mistake in a statement from a failure of the session or the server.
func isAboutSQL(refusal *pgconn.PgError) bool {
	return refusal.Position > 0 || slices.Contains([]string{"42", "0A", "3F"}, refusal.Code[:2])
}

// lineAt returns the line of the file that has the query's character at a position from 1.
func (p *Part) lineAt(position int) int {
	characters := []rune(p.Query)
	if position < 1 || !strings.Contains(p.Query, "\n") {
		return p.Line
	}
	// A query of several lines starts on the line after its "|".
	return p.Line + 1 + strings.Count(string(characters[:min(position-1, len(characters))]), "\n")
}

func scanColumn(row pgx.CollectableRow) (c column, err error) {
	err = row.Scan(&c.name, &c.sqlType, &c.typeOID, &c.comparable)
	return c, err
}

// findColumn prefers the exact name, and then takes it in any letter case. The name may be in SQL's quotes.
func findColumn(columns []column, name string) (column, bool) {
	name = strings.Trim(name, `"`)
	i := slices.IndexFunc(columns, func(c column) bool { return c.name == name })
	if i < 0 {
		i = slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.name, name) })
	}
	if i < 0 {
		return column{}, false
	}
	return columns[i], true
}

// placedValues returns an expression for each place.Column.
func (p *Part) placedValues(columns []column) ([]string, error) {
	const absent = "NULL"
	values := make([]string, place.Columns)
	for i := range values {
		c, found := findColumn(columns, place.Column(i).String())
		switch {
		case !found:
			values[i] = absent
		case c.typeOID == pgtype.ByteaOID && place.Column(i) != place.Ticket:
			// Decryption gives a bytea, whose own text is hexadecimal.
			values[i] = "convert_from(" + c.sql() + ", 'UTF8')"
		default:
			values[i] = c.sql()
		}
	}
	for _, group := range requiredColumns {
		if slices.ContainsFunc(group, func(c place.Column) bool { return values[c] != absent }) {
			continue
		}
		var names []string
		for _, c := range group {
			names = append(names, c.String())
		}
		return nil, p.Fault(p.Line, "the query needs a column called %s; name one with AS", strings.Join(names, " or "))
	}
	return values, nil
}

// TableOIDSQL finds the table that $1 names. Unlike to_regclass alone, it needs no right to the table's schema.
const TableOIDSQL = `
	SELECT CASE cardinality(part) WHEN 2 THEN (
		SELECT t.oid FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace WHERE nspname = part[1] AND t.relname = part[2])
	ELSE to_regclass($1)::oid END FROM parse_ident($1) part`

// Tables returns the watched tables without their queries. It works for a role that may not yet read them.
func (p *Part) Tables(ctx context.Context, conn *pgx.Conn) ([]Table, error) {
	var tables []Table
	for _, watch := range p.Watch {
		table, _, err := p.describeTable(ctx, conn, watch)
		if err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	return tables, nil
}

// describeTable returns a watched table, and the columns of its watched key.
func (p *Part) describeTable(ctx context.Context, conn *pgx.Conn, watch Watch) (Table, []column, error) {
	var table Table
	var isTable bool
	err := conn.QueryRow(ctx, `
		SELECT c.oid, format('%s.%I', c.relnamespace::regnamespace, c.relname), c.relkind IN ('r', 'p'), ARRAY(
			WITH RECURSIVE tree (oid) AS (SELECT c.oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
			SELECT oid FROM tree ORDER BY oid)
		FROM pg_class c WHERE c.oid = (`+TableOIDSQL+`)`, watch.Table).Scan(&table.OID, &table.Name, &isTable, &table.Leaves)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return table, nil, p.Fault(watch.Line, "there is no table %s", watch.Table)
	case refused && (isAboutSQL(refusal) || pgerrcode.IsDataException(refusal.Code)):
		return table, nil, p.Fault(watch.Line, "table %s: %s", watch.Table, refusal.Message)
	case err != nil:
		return table, nil, err
	case !isTable:
		return table, nil, p.Fault(watch.Line, "%s is not a table, so Postgres streams no changes of it; watch the tables behind it", table.Name)
	}
	rows, _ := conn.Query(ctx, `
		SELECT attname::text, format_type(atttypid, atttypmod), atttypid, true
		FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped`, table.OID)
	columns, err := pgx.CollectRows(rows, scanColumn)
	if err != nil {
		return table, nil, err
	}
	var keys []column
	for _, key := range watch.Keys {
		c, found := findColumn(columns, key.Column)
		if !found {
			return table, nil, p.Fault(watch.Line, "table %s has no column %s", table.Name, key.Column)
		}
		keys = append(keys, c)
		table.Columns = append(table.Columns, c.name)
	}
	return table, keys, nil
}

// keyCondition chooses the rows whose columns have one of the keys in the parameters. It converts the parameters
// and not the columns, so that the railway's indexes apply. A parameter is read as its key's type first, and so
// undergoes the same conversion as the column did: a char(4) that the query carries as text has lost its padding.
func keyCondition(columns, keys []column) string {
	var left, arrays []string
	for i, c := range columns {
		if c.comparable {
			left = append(left, c.sql())
			arrays = append(arrays, fmt.Sprintf("$%d::text[]::%s[]::%s[]", i+1, keys[i].sqlType, c.sqlType))
		} else {
			left = append(left, c.sql()+"::text")
			arrays = append(arrays, fmt.Sprintf("$%d::text[]", i+1))
		}
	}
	if len(columns) == 1 {
		return fmt.Sprintf("%s = ANY (%s)", left[0], arrays[0])
	}
	return fmt.Sprintf("(%s) IN (SELECT * FROM unnest(%s))", strings.Join(left, ", "), strings.Join(arrays, ", "))
}
