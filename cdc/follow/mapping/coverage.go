package mapping

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/input"
)

// Gap is a reason why a database's change stream would not report the key of every changed row of a watched table.
type Gap struct {
	Cause string
	// Fix is the SQL by which the database's owner mends it. It is empty if the mapping has to change.
	Fix string
}

// CheckCoverage returns an error that names the first of the Gaps, if there are any.
func CheckCoverage(ctx context.Context, conn *pgx.Conn, publication string, tables []Table) error {
	gaps, err := Gaps(ctx, conn, publication, tables)
	if err != nil || len(gaps) == 0 {
		return err
	}
	return errors.New(gaps[0].Cause + "; `seatgrid follow check` shows what to do")
}

// Gaps compares a publication with the watched tables. The gaps in the tables' keys come first, because their
// fixes must run first: Postgres refuses updates of a published table that has no replica identity.
func Gaps(ctx context.Context, conn *pgx.Conn, publication string, tables []Table) ([]Gap, error) {
	leaves, err := readLeaves(ctx, conn, publication, tables)
	if err != nil {
		return nil, err
	}
	var gaps []Gap
	var unpublished []string
	for _, table := range tables {
		for _, oid := range table.Leaves {
			l, holdsRows := leaves[oid]
			if !holdsRows {
				continue
			}
			gaps = append(gaps, l.gaps(table, publication)...)
			if !l.Published {
				unpublished = append(unpublished, l.toPublish(table))
			}
		}
	}
	slices.Sort(unpublished)
	more, err := publicationGaps(ctx, conn, publication, slices.Compact(unpublished))
	return append(gaps, more...), err
}

// leaf is a table that holds rows of a watched table: the table itself, a partition or a child.
type leaf struct {
	OID       uint32
	Name      string
	Partition bool
	Logged    bool
	// Identity has the columns that the stream gives for an updated or deleted row.
	Identity     []string
	FullIdentity bool
	Published    bool
	Filtered     bool
	// Sent has the columns that the publication sends. It is nil if Postgres is too old to send fewer than all.
	Sent []string
}

func readLeaves(ctx context.Context, conn *pgx.Conn, publication string, tables []Table) (map[uint32]leaf, error) {
	var oids []uint32
	for _, table := range tables {
		oids = append(oids, table.Leaves...)
	}
	// A publication lists a partition either itself, or through an ancestor if it has publish_via_partition_root.
	// Its row is read as JSON, because Postgres 14 has neither rowfilter nor attnames.
	rows, _ := conn.Query(ctx, `
		WITH published AS MATERIALIZED (
			SELECT c.oid, to_jsonb(t) AS entry FROM pg_publication_tables t
			JOIN pg_namespace n ON n.nspname = t.schemaname JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename
			WHERE t.pubname = $1)
		SELECT c.oid, format('%s.%I', c.relnamespace::regnamespace, c.relname), c.relispartition,
		       c.relkind = 'r' AND c.relpersistence = 'p',
		       ARRAY(SELECT attname::text FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[:indnkeyatts - 1])
		             WHERE indrelid = c.oid AND indimmediate
		               AND CASE c.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END ORDER BY attnum),
		       c.relreplident = 'f',
		       p.entry IS NOT NULL, p.entry ->> 'rowfilter' IS NOT NULL, p.entry -> 'attnames'
		FROM pg_class c LEFT JOIN LATERAL (
			SELECT entry FROM published WHERE oid = c.oid OR oid IN (SELECT relid FROM pg_partition_ancestors(c.oid)) LIMIT 1) p ON true
		WHERE c.oid = ANY ($2) AND c.relkind <> 'p'`, publication, oids)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[leaf])
	leaves := map[uint32]leaf{}
	for _, l := range found {
		leaves[l.OID] = l
	}
	return leaves, err
}

// toPublish returns what to add to a publication. A partitioned table is added whole, to cover its future partitions.
func (l leaf) toPublish(table Table) string {
	if l.Partition {
		return table.Name
	}
	return "ONLY " + l.Name
}

func (l leaf) gaps(table Table, publication string) []Gap {
	if !l.Logged {
		return []Gap{{Cause: l.Name + " is an unlogged or foreign table, so Postgres streams no changes of it"}}
	}
	var gaps []Gap
	switch {
	case l.FullIdentity:
	case len(l.Identity) == 0:
		gaps = append(gaps, Gap{
			Cause: l.Name + " has no primary key that the stream can use, and publishing it like that would make its updates fail",
			Fix:   "ALTER TABLE " + l.Name + " REPLICA IDENTITY FULL;",
		})
	case !isSubset(table.Columns, l.Identity):
		gaps = append(gaps, Gap{Cause: fmt.Sprintf("the stream gives only the primary key (%s) of a deleted row of %s, but the mapping watches (%s)",
			strings.Join(l.Identity, ", "), l.Name, strings.Join(table.Columns, ", "))})
	}
	if l.Filtered || l.Sent != nil && !isSubset(table.Columns, l.Sent) {
		gaps = append(gaps, Gap{Cause: fmt.Sprintf("publication %s leaves out some rows of %s, or a column of its key; "+
			"name a new publication in the mapping, or publish the table without its filter", publication, l.Name)})
	}
	return gaps
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

func publicationGaps(ctx context.Context, conn *pgx.Conn, publication string, unpublished []string) ([]Gap, error) {
	var name string
	var allActions *bool
	err := conn.QueryRow(ctx, `
		SELECT quote_ident($1::text), (SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate FROM pg_publication WHERE pubname = $1)`,
		publication).Scan(&name, &allActions)
	if err != nil {
		return nil, err
	}
	tables := strings.Join(unpublished, ", ")
	if allActions == nil {
		fix := "CREATE PUBLICATION " + name
		if tables != "" {
			fix += " FOR TABLE " + tables
		}
		return []Gap{{Cause: "there is no publication " + publication, Fix: fix + ";"}}, nil
	}
	var gaps []Gap
	if tables != "" {
		gaps = append(gaps, Gap{
			Cause: fmt.Sprintf("publication %s lacks %s", publication, strings.ReplaceAll(input.Examples(unpublished), "ONLY ", "")),
			Fix:   "ALTER PUBLICATION " + name + " ADD TABLE " + tables + ";",
		})
	}
	if !*allActions {
		gaps = append(gaps, Gap{
			Cause: "publication " + publication + " does not publish all of insert, update, delete and truncate",
			Fix:   "ALTER PUBLICATION " + name + " SET (publish = 'insert, update, delete, truncate');",
		})
	}
	return gaps, nil
}
