package follow

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/dchest/siphash"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/place"
	"github.com/seatgrid/seatgrid/cdc/follow/upstream"
)

// plan is a mapping as it applies to one database. It holds for as long as the catalog does not change.
type plan struct {
	mapping *mapping.Mapping
	catalog *upstream.Catalog
	// lineage is equal for two plans if rows read by one can be kept up to date by the other.
	lineage string
	parts   []*part
	// watches has those of every part. A Change's Watch is an index into it.
	watches []*watch
	// routes is by the OID of a table.
	routes map[uint32][]upstream.Route
}

// part is one entry and shard of the mapping.
type part struct {
	name    string
	queries *mapping.Queries
	watches []*watch
	// keyedByTicket is set if a watch isTicket. Reading by ticket then uses that table's key.
	keyedByTicket bool
}

// watch is a table that a part watches.
type watch struct {
	mapping.Table
	part *part
	// isTicket is set if the table's key is the ticket itself, so that the mirror need not remember it.
	isTicket bool
	// hashKey is secret, because a key may be a document's number.
	hashKey [2]uint64
}

// newPlan checks a mapping against a database.
func (s *Service) newPlan(ctx context.Context, conn *upstream.Conn, m *mapping.Mapping) (*plan, error) {
	ctx, cancel := context.WithTimeout(ctx, 6*upstream.QueryTimeout)
	defer cancel()
	catalog, err := conn.ReadCatalog(ctx, m)
	if err != nil {
		return nil, err
	}
	p := &plan{mapping: m, catalog: catalog, routes: map[uint32][]upstream.Route{}}
	p.lineage = fmt.Sprintf("%s %s %s", conn.Server, catalog.Digest, readingOf(m))
	for i := range m.Parts {
		if err := s.addPart(ctx, p, conn, &m.Parts[i]); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (s *Service) addPart(ctx context.Context, p *plan, conn *upstream.Conn, entry *mapping.Part) error {
	queries, err := entry.Describe(ctx, conn.Conn)
	if err != nil {
		return err
	}
	if err := mapping.CheckCoverage(ctx, conn.Conn, p.mapping.Publication, queries.Tables); err != nil {
		return err
	}
	added := &part{name: entry.Name, queries: queries}
	for i, table := range queries.Tables {
		secret := s.config.Cluster.DeriveKey(fmt.Sprintf("watched keys %q %q %q", conn.Database.Name, entry.Name, table.Name))
		w := &watch{Table: table, part: added, hashKey: [2]uint64{binary.BigEndian.Uint64(secret), binary.BigEndian.Uint64(secret[8:])}}
		w.isTicket, err = keyIsTicket(ctx, conn, entry.Watch[i], table, queries.TicketType)
		if err != nil {
			return err
		}
		for _, oid := range p.catalog.Family(entry.Watch[i]) {
			p.routes[oid] = append(p.routes[oid], upstream.Route{Watch: len(p.watches), Columns: table.Columns})
		}
		added.keyedByTicket = added.keyedByTicket || w.isTicket
		added.watches = append(added.watches, w)
		p.watches = append(p.watches, w)
	}
	p.parts = append(p.parts, added)
	return nil
}

// keyIsTicket requires the same type too, since a cast may change a key's text.
func keyIsTicket(ctx context.Context, conn *upstream.Conn, w mapping.Watch, table mapping.Table, ticketType string) (same bool, err error) {
	if len(w.Keys) != 1 || !strings.EqualFold(w.Keys[0].Carrier, place.Ticket.String()) {
		return false, nil
	}
	err = conn.QueryRow(ctx, `SELECT format_type(atttypid, -1) = $3 FROM pg_attribute WHERE attrelid = $1 AND attname = $2`,
		table.OID, table.Columns[0], ticketType).Scan(&same)
	return same, err
}

// readingOf digests the parts of a mapping that decide what is read. Its databases and write_back do not.
func readingOf(m *mapping.Mapping) string {
	text := fmt.Appendf(nil, "%q %q", m.Publication, m.Trains)
	for _, entry := range m.Parts {
		text = fmt.Appendf(text, "\n%q %q", entry.Name, entry.Query)
		for _, w := range entry.Watch {
			text = fmt.Appendf(text, " %q %q", w.Table, w.Keys)
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// cannotHave reports whether a key is not of the ticket column's type, which would make a query by it fail.
// The mirror has such keys after a mapping has changed that column.
func (p *part) cannotHave(ticket string) bool {
	var err error
	switch p.queries.TicketType {
	case "integer":
		_, err = strconv.ParseInt(ticket, 10, 32)
	case "bigint":
		_, err = strconv.ParseInt(ticket, 10, 64)
	case "numeric":
		err = new(pgtype.Numeric).Scan(ticket)
	case "uuid":
		err = new(pgtype.UUID).Scan(ticket)
	}
	return err != nil
}

// carried hashes one of the table's keys. The last two bytes are mixed in afterwards, so that keys which were given
// out in turn fall on one page of the mirror's index. A collision costs only a needless read.
func (w *watch) carried(key []byte) mirror.Carried {
	head := max(len(key)-2, 0)
	var tail uint64
	for _, b := range key[head:] {
		tail = tail<<8 | uint64(b)
	}
	return mirror.Carried(siphash.Hash(w.hashKey[0], w.hashKey[1], key[:head]) ^ tail)
}

// appendKey spells the key that a row of the query carries as the stream does. It reports false if a column is null.
func (w *watch) appendKey(key []byte, values [][]byte) ([]byte, bool) {
	for i, value := range values[w.FirstValue : w.FirstValue+len(w.Columns)] {
		if value == nil {
			return key, false
		}
		if i > 0 {
			key = append(key, upstream.KeySeparator...)
		}
		key = append(key, value...)
	}
	return key, true
}

// keyColumns turns keys into one array for each column.
func (w *watch) keyColumns(keys []string) [][]string {
	if len(w.Columns) == 1 {
		return [][]string{keys}
	}
	columns := make([][]string, len(w.Columns))
	for _, key := range keys {
		for i, value := range strings.Split(key, upstream.KeySeparator) {
			columns[i] = append(columns[i], value)
		}
	}
	return columns
}
