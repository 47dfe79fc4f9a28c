package preflight

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/internal/source"
)

// relation is a table or view that a query uses.
type relation struct {
	OID          uint32
	Schema, Name string // quoted where SQL needs it
	// Root is the partitioned table that it is part of, or else itself, with its schema.
	Root        string
	RootOID     uint32
	HoldsRows   bool
	MayUse      bool // its schema
	MaySelect   bool
	RowSecurity bool // is on, and no policy gives the role every row
}

func (r relation) qualified() string { return r.Schema + "." + r.Name }

// relationsSQL describes the relations that the transaction has locked, and those in $1. Postgres locks whatever
// a query uses, even through a view or a function.
const relationsSQL = `
	SELECT c.oid, c.relnamespace::regnamespace::text, quote_ident(c.relname),
	       format('%s.%I', root.relnamespace::regnamespace, root.relname), root.oid, c.relkind IN ('r', 'f', 'm'),
	       has_schema_privilege(c.relnamespace, 'USAGE'), has_table_privilege(c.oid, 'SELECT'),
	       c.relrowsecurity AND NOT coalesce((
	           SELECT bool_and(polpermissive) AND bool_or(pg_get_expr(polqual, polrelid) = 'true') FROM pg_policy
	           WHERE polrelid = c.oid AND polcmd IN ('r', '*')
	             AND EXISTS (SELECT FROM unnest(polroles) r WHERE CASE r WHEN 0 THEN true ELSE pg_has_role(r, 'USAGE') END)), false)
	FROM pg_class c JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid)
	WHERE c.relkind IN ('r', 'p', 'f', 'm', 'v') AND c.relnamespace <> 'pg_catalog'::regnamespace
	  AND c.oid = ANY ($1::oid[] || ARRAY(SELECT relation FROM pg_locks WHERE pid = pg_backend_pid()))
	ORDER BY 2, 3`

func (c *checker) relations(ctx context.Context, also []mapping.Table) ([]relation, error) {
	oids := []uint32{}
	for _, table := range also {
		oids = append(oids, table.OID)
	}
	rows, _ := c.conn.Query(ctx, relationsSQL, oids)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[relation])
}

// relationsOf returns the relations that a statement uses, without running it.
func (c *checker) relationsOf(ctx context.Context, sql string) (used []relation, err error) {
	err = c.inTransaction(ctx, "", func() error {
		if _, err := c.conn.PgConn().Prepare(ctx, "", sql, nil); err != nil {
			return err
		}
		used, err = c.relations(ctx, nil)
		return err
	})
	return used, err
}

func (c *checker) checkPart(ctx context.Context, part *mapping.Part, tables []mapping.Table) error {
	queries, err := part.Describe(ctx, c.conn)
	if err != nil {
		// Without the right to a schema, Postgres does not even look at the tables in it.
		watched, listErr := c.relations(ctx, tables)
		if slices.ContainsFunc(watched, func(r relation) bool { return !r.MayUse }) && c.requireSelect(part, watched) {
			return nil
		}
		return errors.Join(err, listErr)
	}
	used, err := c.relationsOf(ctx, queries.All)
	if err != nil {
		return err
	}
	readable, err := c.checkRights(ctx, part, queries, used)
	if err != nil {
		return err
	}
	if readable {
		// Running the query shows more: partitions, and the tables that its functions read.
		used, err = c.sample(ctx, part, queries)
		if err != nil {
			return err
		}
	}
	static, err := c.staticTables(ctx, part)
	if err != nil {
		return err
	}
	c.checkWatched(part, tables, used, static)
	if readable {
		if err := c.checkPlans(ctx, queries); err != nil {
			return err
		}
	}
	return errors.Join(c.checkKeys(ctx, tables), c.checkWriteBack(ctx, part))
}

// checkRights reports whether the role may run the query.
func (c *checker) checkRights(ctx context.Context, part *mapping.Part, queries *mapping.Queries, used []relation) (bool, error) {
	explain := func() error { return c.conn.PgConn().Exec(ctx, "EXPLAIN "+queries.All).Close() }
	denial := explain()
	if denial != nil && !isDenial(denial) {
		return false, part.Fault(part.Line, "the query fails: %v", mapping.SafeError(denial))
	}
	if denial != nil && !c.requireSelect(part, used) {
		c.fault("%v", part.Fault(part.Line, "role %s may not run the query: %v", c.role, denial))
	}
	// With row_security off, Postgres refuses a query to which a policy applies.
	if !isDenial(c.inTransaction(ctx, "SET LOCAL row_security = off", explain)) {
		return denial == nil, nil
	}
	for _, r := range used {
		if r.RowSecurity {
			c.fault("row-level security may hide rows of %s from role %s, and their seats would count as free", r.qualified(), c.role)
			c.require("ALTER ROLE %s BYPASSRLS;", c.role)
		}
	}
	return denial == nil, nil
}

func isDenial(err error) bool { return source.SQLState(err) == pgerrcode.InsufficientPrivilege }

// isNamedIn reports whether a statement names the relation itself. One behind a view needs no right.
func (r relation) isNamedIn(sql string) bool {
	name := regexp.QuoteMeta(strings.Trim(r.Name, `"`))
	return regexp.MustCompile(`(?i)(^|[^\pL\pN_])` + name + `($|[^\pL\pN_])`).MatchString(sql)
}

// requireSelect asks for the rights that a query lacks to some relations, and reports whether it lacks any.
func (c *checker) requireSelect(part *mapping.Part, used []relation) (lacking bool) {
	for _, r := range used {
		if !r.isNamedIn(part.Query) || r.MayUse && r.MaySelect {
			continue
		}
		lacking = true
		c.fault("role %s lacks the right to SELECT from tables in schema %s", c.role, r.Schema)
		if !r.MayUse {
			c.require("GRANT USAGE ON SCHEMA %s TO %s;", r.Schema, c.role)
		}
		if !r.MaySelect {
			c.require("GRANT SELECT ON %s TO %s;", r.qualified(), c.role)
		}
	}
	return lacking
}

// staticTables returns the OIDs of the tables in a part's `static`.
func (c *checker) staticTables(ctx context.Context, part *mapping.Part) (oids []uint32, err error) {
	for _, name := range part.Static {
		var oid *uint32
		err := c.conn.QueryRow(ctx, mapping.TableOIDSQL, name).Scan(&oid)
		if oid == nil && (err == nil || source.SQLState(err) != "") {
			return nil, part.Fault(part.Line, "`static` names %s, and there is no such table", name)
		}
		if err != nil {
			return nil, err
		}
		oids = append(oids, *oid)
	}
	return oids, nil
}

func (c *checker) checkWatched(part *mapping.Part, tables []mapping.Table, used []relation, static []uint32) {
	covered := slices.Clone(static)
	for _, table := range tables {
		covered = append(covered, table.Leaves...)
	}
	for _, r := range used {
		if r.HoldsRows && !slices.Contains(covered, r.OID) && !slices.Contains(covered, r.RootOID) {
			c.fault("%v", part.Fault(part.Line, "the query reads %s but does not watch it, so its changes would be missed; "+
				"add it to `watch`, or to `static` if no change of it can alter a ticket", r.Root))
		}
	}
}

// checkKeys warns of a watched key that the stream does give, but that is not the table's primary key.
func (c *checker) checkKeys(ctx context.Context, tables []mapping.Table) error {
	for _, table := range tables {
		var primary []string
		err := c.conn.QueryRow(ctx, `
			SELECT ARRAY(SELECT attname::text FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
			             WHERE conrelid = $1 AND contype = 'p' ORDER BY attname COLLATE "C")`, table.OID).Scan(&primary)
		if err != nil {
			return err
		}
		if len(primary) > 0 && !slices.Equal(primary, slices.Sorted(slices.Values(table.Columns))) {
			c.warn("%s is watched by (%s), which is not its primary key (%s); a change reads every ticket with the same value again",
				table.Name, strings.Join(table.Columns, ", "), strings.Join(primary, ", "))
		}
	}
	return nil
}
