package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/place"
)

// ErrCatalogChanged means that DDL may have changed the query's rows, or hidden changes, with no sign in the stream.
var ErrCatalogChanged = errors.New("a watched table, its publication or something that the query uses has been altered")

// Catalog is the state of what a mapping depends on in one database.
//
// Postgres streams no DDL, yet DDL can change rows (ALTER TYPE … USING, ATTACH PARTITION) or hide their changes
// (ALTER PUBLICATION). So the follower compares a digest of the catalog before it says that its copy is complete.
// The digest includes the ids of the catalog's rows and of the transactions that wrote them, and so it also shows a
// change that was undone. It leaves out indexes, and the columns that the mapping does not name.
type Catalog struct {
	Digest string
	// families has, for each watched table as the mapping spells it, the tables under whose names its changes may
	// be streamed: itself, its partitions, and the tables that it is a partition of.
	families map[string][]uint32
	// files is the result of filesSQL for tables.
	files  string
	tables []uint32

	digestSQL       string
	digestArguments []any
}

const familySQL = `
	WITH RECURSIVE tree (name, oid) AS (
		SELECT name, to_regclass(name)::oid FROM unnest($1::text[]) name
		UNION SELECT name, inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
	SELECT name, oid FROM tree WHERE oid IS NOT NULL
	UNION SELECT name, relid::oid FROM unnest($1::text[]) name, pg_partition_ancestors(to_regclass(name))`

// factsSQL takes the watched tables' names, their families' OIDs, the publication and the words of the queries.
const factsSQL = `
	SELECT format('name %s %s', name, to_regclass(name)::oid) FROM unnest($1::text[]) name
	UNION ALL SELECT format('table %s %s %s %s %s', oid, relfilenode, relnamespace, relreplident, relrowsecurity) FROM pg_class WHERE oid = ANY ($2)
	UNION ALL SELECT format('partition %s %s %s', inhparent, inhrelid, xmin) FROM pg_inherits WHERE inhparent = ANY ($2)
	UNION ALL SELECT format('key %s %s', indrelid, indkey) FROM pg_index WHERE indrelid = ANY ($2) AND (indisprimary OR indisreplident)
	UNION ALL SELECT format('column %s %s %s %s', attrelid, attnum, attname, atttypid)
		FROM (SELECT * FROM pg_attribute WHERE attrelid = ANY ($2) AND attnum > 0 OFFSET 0) a WHERE attname = ANY ($4::name[])
	UNION ALL SELECT format('policy %s %s', oid, xmin) FROM pg_policy WHERE polrelid = ANY ($2)
	UNION ALL SELECT format('view %s %s', r.oid, r.xmin) FROM pg_class c JOIN pg_rewrite r ON ev_class = c.oid WHERE relname = ANY ($4)
	UNION ALL SELECT format('function %s %s', oid, xmin) FROM pg_proc WHERE proname = ANY ($4) AND oid >= 16384
	UNION ALL SELECT format('publication %s %s', oid, xmin) FROM pg_publication WHERE pubname = $3
	UNION ALL SELECT format('published %s', r.oid) FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid
		WHERE pubname = $3 AND prrelid = ANY ($2)`

// publishedSchemasSQL needs Postgres 15.
const publishedSchemasSQL = `
	UNION ALL SELECT format('published schema %s', n.oid) FROM pg_publication_namespace n JOIN pg_publication p ON p.oid = pnpubid
		WHERE pubname = $3`

// filesSQL names the files that hold some tables now, whatever the transaction's snapshot is.
const filesSQL = `SELECT coalesce(string_agg(pg_relation_filenode(t)::text, ' '), '') FROM unnest($1::oid[]) t`

// ReadCatalog notes the present state. Call it before checking the mapping against the database, so that a change
// after that check is noticed.
func (c *Conn) ReadCatalog(ctx context.Context, m *mapping.Mapping) (*Catalog, error) {
	ctx, cancel := context.WithTimeout(ctx, 4*QueryTimeout)
	defer cancel()
	names := watchedTables(m)
	catalog := &Catalog{families: map[string][]uint32{}}
	var (
		name  string
		table uint32
	)
	rows, _ := c.Query(ctx, familySQL, names)
	_, err := pgx.ForEachRow(rows, []any{&name, &table}, func() error {
		catalog.families[name] = append(catalog.families[name], table)
		catalog.tables = append(catalog.tables, table)
		return nil
	})
	if err != nil {
		return nil, err
	}
	var publishesSchemas bool
	err = c.QueryRow(ctx, `SELECT to_regclass('pg_catalog.pg_publication_namespace') IS NOT NULL, (`+filesSQL+`)`, catalog.tables).
		Scan(&publishesSchemas, &catalog.files)
	if err != nil {
		return nil, err
	}
	facts := factsSQL
	if publishesSchemas {
		facts += publishedSchemasSQL
	}
	catalog.digestSQL = fmt.Sprintf(`SELECT encode(sha256(convert_to(string_agg(fact, ',' ORDER BY fact COLLATE "C"), 'UTF8')), 'hex') FROM (%s) f (fact)`, facts)
	catalog.digestArguments = []any{names, catalog.tables, m.Publication, wordsOf(m)}
	err = c.QueryRow(ctx, catalog.digestSQL, catalog.digestArguments...).Scan(&catalog.Digest)
	return catalog, err
}

// Family returns the OIDs under which the stream may carry a watched table's changes.
func (c *Catalog) Family(watch mapping.Watch) []uint32 { return c.families[watch.Table] }

// CheckCatalog returns ErrCatalogChanged unless the catalog is as it was.
func (c *Conn) CheckCatalog(ctx context.Context, catalog *Catalog) error {
	var digest string
	err := c.scanRow(ctx, catalog.digestSQL, catalog.digestArguments, &digest)
	if err == nil && digest != catalog.Digest {
		return ErrCatalogChanged
	}
	return err
}

// EndRead is End for a transaction that has read tickets. It returns ErrCatalogChanged if a table has been truncated
// or rewritten, because such a table looks empty to an older snapshot.
func (c *Conn) EndRead(ctx context.Context, catalog *Catalog) error {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	var (
		files string
		batch pgx.Batch
	)
	batch.Queue(filesSQL, catalog.tables).QueryRow(func(row pgx.Row) error { return row.Scan(&files) })
	batch.Queue(`COMMIT`)
	err := c.SendBatch(ctx, &batch).Close()
	if err == nil && files != catalog.files {
		return ErrCatalogChanged
	}
	return explainSilence(err)
}

func watchedTables(m *mapping.Mapping) []string {
	names := map[string]bool{}
	for _, part := range m.Parts {
		for _, watch := range part.Watch {
			names[watch.Table] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

var identifier = regexp.MustCompile(`"[^"]+"|[\pL_][\pL\pN_$]*`)

// wordsOf returns whatever may be a name in the queries. It adds the names that a `SELECT *` may supply.
func wordsOf(m *mapping.Mapping) []string {
	words := map[string]bool{}
	for column := range place.Column(place.Columns) {
		words[column.String()] = true
	}
	for _, part := range m.Parts {
		for _, word := range identifier.FindAllString(part.Query, -1) {
			if strings.HasPrefix(word, `"`) {
				words[strings.Trim(word, `"`)] = true
			} else {
				words[strings.ToLower(word)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(words))
}
