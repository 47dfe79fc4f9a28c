package preflight

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/place"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	maxCauses   = 100
	maxExamples = 3
	// keysToTrace is how many rows have their carried keys looked up in the watched tables.
	keysToTrace = 50
	// shortestDocument keeps a made-up document such as "1" from being found in every key.
	shortestDocument = 6
)

// sample places a part's share of the rows, and returns the relations that reading them used.
func (c *checker) sample(ctx context.Context, part *mapping.Part, queries *mapping.Queries) (used []relation, err error) {
	var first [][][]byte
	err = c.inTransaction(ctx, "", func() error {
		first, err = c.placeRows(ctx, part, queries.All)
		if err != nil {
			return err
		}
		used, err = c.relations(ctx, nil)
		return err
	})
	if source.SQLState(err) != "" {
		return nil, part.Fault(part.Line, "the query of %s fails: %v", part.Name, mapping.SafeError(err))
	}
	if err != nil {
		return nil, err
	}
	for i, table := range queries.Tables {
		if c.carriesOtherValues(ctx, table, first) {
			c.fault("%v", part.Fault(part.Watch[i].Line, "most values that the query carries for the key of %s are not in that table; "+
				"name the query's column that has (%s)", table.Name, strings.Join(table.Columns, ", ")))
		}
	}
	return used, nil
}

// placeRows counts a query's rows in the report, and returns the first few.
func (c *checker) placeRows(ctx context.Context, part *mapping.Part, sql string) (first [][][]byte, err error) {
	limit := 0
	if c.MaxRows > 0 {
		limit = max(c.MaxRows/len(c.mapping.Parts), keysToTrace)
		sql += fmt.Sprint(" LIMIT ", limit+1)
	}
	tickets := map[string]bool{}
	repeated := false
	rows := c.conn.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil)
	for read := 0; rows.NextRow(); read++ {
		values := rows.Values()
		if limit > 0 && read == limit {
			c.Rows.Partial = true
			continue
		}
		if read < keysToTrace {
			first = append(first, cloneRow(values))
		}
		ticket := rail.Clip(string(values[place.Ticket]))
		if document := values[place.IDNumber]; len(document) >= shortestDocument && bytes.Contains(values[place.Ticket], document) {
			c.fault("%v", part.Fault(part.Line, "`ticket` holds the passenger's document, and seatgrid stores and shows it; choose another key"))
			ticket = "(withheld)"
		}
		if values[place.Ticket] != nil && tickets[string(values[place.Ticket])] && !repeated {
			repeated = true
			c.fault("%v", part.Fault(part.Line, "the query of %s returns ticket %s more than once; each row needs a `ticket` of its own", part.Name, ticket))
		}
		tickets[string(values[place.Ticket])] = true
		c.count(c.placer.Place(values), ticket, part)
	}
	_, err = rows.Close()
	return first, err
}

func cloneRow(values [][]byte) [][]byte {
	row := make([][]byte, len(values))
	for i, value := range values {
		row[i] = bytes.Clone(value)
	}
	return row
}

func (r *Report) count(result place.Result, ticket string, part *mapping.Part) {
	r.Rows.Read++
	switch result.Outcome {
	case place.Placed:
		r.Rows.Placed++
	case place.Waiting:
		r.Rows.Waiting++
	case place.Over:
		r.Rows.Over++
	case place.Void:
		r.Rows.Void++
	case place.Problem:
		r.Rows.Problems++
		r.addProblem(result.Cause, fmt.Sprintf("ticket %s of %s", ticket, part.Name))
	}
}

func (r *Report) addProblem(cause, example string) {
	i := slices.IndexFunc(r.Problems, func(p Problem) bool { return p.Cause == cause })
	if i < 0 {
		if len(r.Problems) == maxCauses {
			return
		}
		i = len(r.Problems)
		r.Problems = append(r.Problems, Problem{Cause: cause})
	}
	problem := &r.Problems[i]
	problem.Rows++
	if len(problem.Examples) < maxExamples {
		problem.Examples = append(problem.Examples, example)
	}
}

// carriesOtherValues reports whether most of the keys that some rows carry are missing from their table, as they
// are when `watch` names the wrong column. It reports false if it cannot tell, as when the role may read only a view.
func (c *checker) carriesOtherValues(ctx context.Context, table mapping.Table, rows [][][]byte) bool {
	var conditions []string
	for i, column := range table.Columns {
		conditions = append(conditions, fmt.Sprintf("%s = $%d", pgx.Identifier{column}.Sanitize(), i+1))
	}
	sql := "SELECT FROM " + table.Name + " WHERE " + strings.Join(conditions, " AND ") + " LIMIT 1"
	carried, missing := 0, 0
	// The time limit is for a key without an index.
	err := c.inTransaction(ctx, "SET LOCAL statement_timeout = '100ms'", func() error {
		for _, row := range rows {
			key := row[table.FirstValue:][:len(table.Columns)]
			if key[0] == nil {
				continue
			}
			result := c.conn.PgConn().ExecParams(ctx, sql, key, nil, nil, nil).Read()
			if result.Err != nil {
				return result.Err
			}
			carried++
			if result.CommandTag.RowsAffected() == 0 {
				missing++
			}
		}
		return nil
	})
	return err == nil && 2*missing > carried
}
