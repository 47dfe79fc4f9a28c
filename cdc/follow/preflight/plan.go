package preflight

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
)

// preferIndexes leaves the planner only bitmap scans, which need an index condition, in nested loops. Any other scan
// in the plan then shows that no index fits, however small the tables are today.
const preferIndexes = `
	SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off; SET LOCAL enable_indexonlyscan = off;
	SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL plan_cache_mode = force_generic_plan`

// planNode is a node of EXPLAIN's JSON.
type planNode struct {
	Schema     string     `json:"Schema"`
	Table      string     `json:"Relation Name"`
	Alias      string     `json:"Alias"`
	IndexCond  string     `json:"Index Cond"`
	Recheck    string     `json:"Recheck Cond"`
	Filter     string     `json:"Filter"`
	JoinFilter string     `json:"Join Filter"`
	Children   []planNode `json:"Plans"`
}

func (n planNode) flatten() []planNode {
	nodes := []planNode{n}
	for _, child := range n.Children {
		nodes = append(nodes, child.flatten()...)
	}
	return nodes
}

// checkPlans warns of each keyed query that would read a whole watched table.
func (c *checker) checkPlans(ctx context.Context, queries *mapping.Queries) error {
	var watched []uint32
	for _, table := range queries.Tables {
		watched = append(watched, table.Leaves...)
	}
	for _, table := range queries.Tables {
		if err := c.checkPlan(ctx, table.ByKey, len(table.Columns), watched, "by the key of "+table.Name); err != nil {
			return err
		}
	}
	return c.checkPlan(ctx, queries.ByTicket, 1, watched, "by `ticket`")
}

func (c *checker) checkPlan(ctx context.Context, sql string, parameters int, watched []uint32, how string) error {
	plan, err := c.explain(ctx, sql, parameters, preferIndexes)
	if err != nil {
		return err
	}
	nodes := plan.flatten()
	for _, scan := range nodes {
		if scan.Table == "" || scan.IndexCond != "" || scan.Recheck != "" {
			continue
		}
		// The columns that lead no index are those that a new one could help.
		rows, _ := c.conn.Query(ctx, `
			SELECT format('%I.%I', nspname, relname), format('%s.%I', root.relnamespace::regnamespace, root.name), ARRAY(
				SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
				AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indkey[0] = attnum AND indisvalid AND indpred IS NULL))
			FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
			     LATERAL (SELECT relnamespace, relname FROM pg_class WHERE oid = coalesce(pg_partition_root(c.oid), c.oid)) root (relnamespace, name)
			WHERE nspname = $1 AND relname = $2 AND c.oid = ANY ($3)`, scan.Schema, scan.Table, watched)
		var table, root string
		var unindexed []string
		_, err := pgx.ForEachRow(rows, []any{&table, &root, &unindexed}, func() error {
			c.warn("reading tickets %s finds no index, and scans all of %s", how, root)
			if columns := soughtColumns(nodes, scan.Alias, unindexed); len(columns) > 0 {
				c.advise("CREATE INDEX CONCURRENTLY ON %s (%s);", table, strings.Join(columns, ", "))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// explain plans a statement for parameters that are not known yet.
func (c *checker) explain(ctx context.Context, sql string, parameters int, settings string) (planNode, error) {
	const name = "seatgrid_plan"
	if _, err := c.conn.PgConn().Prepare(ctx, name, sql, nil); err != nil {
		return planNode{}, err
	}
	defer c.conn.PgConn().Deallocate(ctx, name) //nolint:errcheck // a broken connection fails the next statement
	var explained [1]struct{ Plan planNode }
	nulls := strings.Join(slices.Repeat([]string{"NULL"}, parameters), ", ")
	err := c.inTransaction(ctx, settings, func() error {
		return c.conn.QueryRow(ctx, fmt.Sprintf("EXPLAIN (VERBOSE, FORMAT JSON) EXECUTE %s (%s)", name, nulls), pgx.QueryExecModeExec).Scan(&explained)
	})
	return explained[0].Plan, err
}

// partitionSuffix is what EXPLAIN adds to a table's alias for each of its partitions.
var partitionSuffix = regexp.MustCompile(`_\d+$`)

// soughtColumns returns those of a table's columns that a plan compares with a parameter or with another table's column.
func soughtColumns(nodes []planNode, alias string, columns []string) []string {
	var conditions strings.Builder
	for _, n := range nodes {
		fmt.Fprintln(&conditions, n.Filter, n.JoinFilter, n.IndexCond, n.Recheck)
	}
	aliases := regexp.QuoteMeta(alias) + "|" + regexp.QuoteMeta(partitionSuffix.ReplaceAllString(alias, ""))
	return slices.DeleteFunc(columns, func(column string) bool {
		// A varchar is printed as (t.column)::text.
		ours := fmt.Sprintf(`\b(%s)\.%s(\)::text)?`, aliases, regexp.QuoteMeta(column))
		const theirs = `\(*[\w"]+\.[\w"]+(\)::text)?`
		sought := regexp.MustCompile(ours + ` = (ANY \(+\$|` + theirs + `)|` + theirs + ` = \(?` + ours + `\)`)
		return !sought.MatchString(conditions.String())
	})
}
