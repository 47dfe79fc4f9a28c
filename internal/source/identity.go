package source

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// identity is what a database knows about itself. It is zero before the first migration.
type identity struct {
	cluster string
	number  rail.Source
	schema  int64
}

func readIdentity(ctx context.Context, conn *pgx.Conn) (id identity, err error) {
	err = conn.QueryRow(ctx, `SELECT cluster_id, number, (SELECT max(version_id) FROM seatgrid.migrations) FROM seatgrid.source`,
		pgx.QueryExecModeSimpleProtocol).Scan(&id.cluster, &id.number, &id.schema)
	if errors.Is(err, pgx.ErrNoRows) || SQLState(err) == pgerrcode.UndefinedTable {
		return identity{}, nil
	}
	return id, err
}

// checkSchema refuses a database that this build's queries do not fit.
func (id identity) checkSchema(name string) error {
	latest := latestSchema()
	switch {
	case id.cluster == "":
		return fmt.Errorf("%s is not set up for seatgrid; run `seatgrid migrate` with every --db", name)
	case id.schema < latest:
		return fmt.Errorf("%s has schema version %d, and this seatgrid needs %d; run `seatgrid migrate` with every --db", name, id.schema, latest)
	case id.schema > latest:
		return fmt.Errorf("%s has schema version %d, and this seatgrid knows only %d; upgrade seatgrid", name, id.schema, latest)
	}
	return nil
}

// checkIdentity makes sure that a new connection has reached this source, and not another database that
// now answers at its address.
func (s *DB) checkIdentity(ctx context.Context, conn *pgx.Conn, cluster string) error {
	id, err := readIdentity(ctx, conn)
	if err != nil {
		return err
	}
	if err := id.checkSchema(s.Name); err != nil {
		return err
	}
	if id.cluster != cluster || id.number != s.Number {
		return fmt.Errorf("%s is source %d of cluster %s, not source %d of cluster %s; check --db and start again",
			s.Name, id.number.Ordinal(), id.cluster, s.Number.Ordinal(), cluster)
	}
	return nil
}

// roster matches the given databases with the sources that the first source has on record.
type roster struct {
	secret []byte
	// names has the last known address of each recorded source, by number.
	names []string
	// members are the given databases whose source numbers are known.
	members map[rail.Source]*database
	// unidentified are the other given databases: they are down, or not yet migrated.
	unidentified []*database
}

// readRoster sorts databases by what they say they are. It returns no members if none has an identity.
func readRoster(ctx context.Context, databases []*database) (*roster, error) {
	r := &roster{members: map[rail.Source]*database{}}
	var known *database
	for _, db := range databases {
		twin := r.members[db.identity.number]
		switch {
		case db.identity.cluster == "":
			r.unidentified = append(r.unidentified, db)
		case known != nil && db.identity.cluster != known.identity.cluster:
			return nil, fmt.Errorf("%s and %s belong to different seatgrid clusters; leave one of them out", known.name, db.name)
		case twin != nil:
			return nil, fmt.Errorf("%s and %s are both source %d, so one is a repeat or a copy; leave it out", twin.name, db.name, db.identity.number.Ordinal())
		default:
			known = db
			r.members[db.identity.number] = db
		}
	}
	first := r.members[0]
	if first == nil {
		for _, db := range r.unidentified {
			if db.down != nil {
				return nil, db.down
			}
		}
		if known != nil {
			return nil, fmt.Errorf("%s is source %d of its cluster, and the first database is missing; add it with --db", known.name, known.identity.number.Ordinal())
		}
		return r, nil
	}
	if err := first.conn.QueryRow(ctx, `SELECT secret, sources FROM seatgrid.cluster`).Scan(&r.secret, &r.names); err != nil {
		return nil, fmt.Errorf("%s: %w", first.name, err)
	}
	return r, nil
}

// checkComplete refuses a roster that lacks one of the cluster's sources.
func (r *roster) checkComplete() error {
	for number, name := range r.names {
		if r.members[rail.Source(number)] == nil {
			return fmt.Errorf("this cluster has %d ticket databases, and source %d (last at %s) is missing; give each with --db",
				len(r.names), rail.Source(number).Ordinal(), name)
		}
	}
	return nil
}

// assignUnreachableSources guesses which database is which among those that are down: first by their
// last known addresses, then in the order given. checkIdentity catches a wrong guess when one comes up.
func (r *roster) assignUnreachableSources() {
	r.assignWhere(func(db *database, recordedName string) bool { return db.name == recordedName })
	r.assignWhere(func(*database, string) bool { return true })
}

// assignWhere gives each source that has no member the first unidentified database that fits.
func (r *roster) assignWhere(fits func(db *database, recordedName string) bool) {
	for number, name := range r.names {
		i := slices.IndexFunc(r.unidentified, func(db *database) bool { return fits(db, name) })
		if i >= 0 && r.members[rail.Source(number)] == nil {
			r.members[rail.Source(number)] = r.unidentified[i]
			r.unidentified = slices.Delete(r.unidentified, i, i+1)
		}
	}
}
