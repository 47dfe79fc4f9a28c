package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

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
	if errors.Is(err, pgx.ErrNoRows) || SQLState(err) == undefinedTable {
		return identity{}, nil
	}
	return id, err
}

// checkSchema refuses a database that this build's queries do not fit.
func (id identity) checkSchema(name string) error {
	switch latest := latestSchema(); {
	case id.cluster == "":
		return fmt.Errorf("%s is not set up for seatgrid; run `seatgrid migrate` with every --db", name)
	case id.schema < latest:
		return fmt.Errorf("%s has schema version %d, and this seatgrid needs %d; run `seatgrid migrate` with every --db", name, id.schema, latest)
	case id.schema > latest:
		return fmt.Errorf("%s has schema version %d, and this seatgrid knows only %d; upgrade seatgrid", name, id.schema, latest)
	}
	return nil
}

// database is one --db, as found when it was dialled.
type database struct {
	identity
	*dialer
	conn *pgx.Conn // nil if it is down
	down error
}

// roster is a cluster's record of itself, and the given databases that are known to belong to it.
type roster struct {
	secret    []byte
	names     []string // by number
	members   map[rail.Source]*database
	strangers []*database // down, or not yet migrated
}

// readRoster sorts databases by what they say they are. It returns no members if none has an identity.
func readRoster(ctx context.Context, databases []*database) (*roster, error) {
	r := &roster{members: map[rail.Source]*database{}}
	var known *database
	for _, db := range databases {
		switch twin := r.members[db.number]; {
		case db.cluster == "":
			r.strangers = append(r.strangers, db)
		case known != nil && db.cluster != known.cluster:
			return nil, fmt.Errorf("%s and %s belong to different seatgrid clusters; leave one of them out", known.name, db.name)
		case twin != nil:
			return nil, fmt.Errorf("%s and %s are both source %d, so one is a repeat or a copy; leave it out", twin.name, db.name, db.number.Ordinal())
		default:
			known, r.members[db.number] = db, db
		}
	}
	first := r.members[0]
	if first == nil {
		for _, db := range r.strangers {
			if db.down != nil {
				return nil, db.down
			}
		}
		if known != nil {
			return nil, fmt.Errorf("%s is source %d of its cluster, and the first database is missing; add it with --db", known.name, known.number.Ordinal())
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

// The SQLSTATE codes that the store acts on.
const (
	ForeignKeyViolation = "23503"
	UniqueViolation     = "23505"
	DeadlockDetected    = "40P01"
	undefinedTable      = "42P01"
	LockNotAvailable    = "55P03"
)

func SQLState(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}
