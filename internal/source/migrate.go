package source

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/seatgrid/seatgrid/internal/rail"
)

var (
	//go:embed migrations/*.sql
	migrations embed.FS
	//go:embed mend.sql
	mendSQL string
)

// migrateLock is the key of the advisory lock that a migration holds in every database. See Lock.Key.
const migrateLock int64 = 0x73656174_00000001

// latestSchema is the version of the last migration. They are numbered from 1 without gaps.
var latestSchema = sync.OnceValue(func() int64 {
	files, _ := migrations.ReadDir("migrations")
	return int64(len(files))
})

// Migrate creates or upgrades the schema in every database, and mends what change capture depends on.
// New databases become the cluster's next sources, in the order given.
func Migrate(ctx context.Context, urls []string) error {
	databases, err := dialAll(ctx, urls)
	if err != nil {
		return err
	}
	defer closeAll(ctx, databases)
	if err := checkAll(ctx, databases); err != nil {
		return err
	}
	if err := lockAll(ctx, databases); err != nil {
		return err
	}
	r, err := readRoster(ctx, databases)
	if err != nil {
		return err
	}
	if err := r.checkComplete(); err != nil {
		return err
	}
	for _, db := range databases {
		if err := db.upgrade(ctx); err != nil {
			return fmt.Errorf("migrating %s: %w", db.name, err)
		}
	}
	if err := r.enrol(ctx); err != nil {
		return err
	}
	for _, db := range databases {
		if _, err := db.conn.Exec(ctx, mendSQL); err != nil {
			return fmt.Errorf("migrating %s: %w", db.name, err)
		}
	}
	return nil
}

// checkAll refuses a database that is down, too old, or given twice.
func checkAll(ctx context.Context, databases []*database) error {
	// Two addresses may lead to one database. Then the second cannot take the lock that the first took.
	probe := mathrand.Int64()
	for _, db := range databases {
		if db.down != nil {
			return db.down
		}
		var distinct, recent bool
		if err := db.conn.QueryRow(ctx, `SELECT pg_try_advisory_lock($1), current_setting('server_version_num')::int >= 150000`,
			probe).Scan(&distinct, &recent); err != nil {
			return fmt.Errorf("%s: %w", db.name, err)
		}
		if !distinct {
			return fmt.Errorf("%s is given twice; give each database once", db.name)
		}
		if !recent {
			return fmt.Errorf("%s runs Postgres %s; upgrade it to 15 or later", db.name, db.conn.PgConn().ParameterStatus("server_version"))
		}
	}
	return nil
}

// lockAll waits for other migrations, then reads each database's identity. It locks in order of name, so
// that two migrations do not deadlock. The locks end with the connections.
func lockAll(ctx context.Context, databases []*database) error {
	byName := func(a, b *database) int { return cmp.Compare(a.name, b.name) }
	for _, db := range slices.SortedFunc(slices.Values(databases), byName) {
		_, err := db.conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, migrateLock)
		if err == nil {
			db.identity, err = readIdentity(ctx, db.conn)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", db.name, err)
		}
		if db.identity.schema > latestSchema() {
			return db.identity.checkSchema(db.name)
		}
	}
	return nil
}

func (db *database) upgrade(ctx context.Context) error {
	if db.identity.schema == latestSchema() {
		return nil
	}
	if _, err := db.conn.Exec(ctx, `CREATE SCHEMA IF NOT EXISTS seatgrid`); err != nil {
		return err
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	conn := stdlib.OpenDB(*db.config.ConnConfig)
	defer conn.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, conn, files, goose.WithTableName("seatgrid.migrations"))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

// enrol numbers the new databases, then records all sources in the first. If it is cut short, the
// next migration finds the numbers given so far and carries on.
func (r *roster) enrol(ctx context.Context) error {
	cluster := strings.ToLower(rand.Text()[:12])
	if first := r.members[0]; first != nil {
		cluster = first.identity.cluster
	}
	names := make([]string, len(r.members)+len(r.unidentified))
	for number := range rail.Source(len(names)) {
		if r.members[number] == nil {
			if len(r.unidentified) == 0 {
				return errors.New("an interrupted migration numbered a database that is missing now; give the same --db as then")
			}
			db := r.unidentified[0]
			r.unidentified = r.unidentified[1:]
			r.members[number] = db
			if err := db.setIdentity(ctx, cluster, number); err != nil {
				return err
			}
		}
		names[number] = r.members[number].name
	}
	_, err := r.members[0].conn.Exec(ctx, `UPDATE seatgrid.cluster SET sources = $1 WHERE sources <> $1`, names)
	return err
}

// setIdentity makes a new database a source of a cluster. The first source also gets the cluster's secret.
func (db *database) setIdentity(ctx context.Context, cluster string, number rail.Source) error {
	secret := make([]byte, 32)
	rand.Read(secret)
	_, err := db.conn.Exec(ctx, `
		WITH first AS (INSERT INTO seatgrid.cluster (secret, sources) SELECT $3, ARRAY[$4] WHERE $2::smallint = 0)
		INSERT INTO seatgrid.source (cluster_id, number) VALUES ($1, $2)`, cluster, number, secret, db.name)
	if err != nil {
		return fmt.Errorf("%s: %w", db.name, err)
	}
	return nil
}

// Mend restores the source's triggers, constraints and publication, as Migrate does.
func (s *DB) Mend(ctx context.Context) error {
	_, err := s.Pool.Exec(ctx, mendSQL)
	return s.Wrap(err)
}
