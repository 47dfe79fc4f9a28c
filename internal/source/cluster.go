// Package store is seatgrid's side of Postgres: the schema, and every query on it.
package source

import (
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Cluster is the ticket databases of one railway.
type Cluster struct {
	ID      string
	Secret  []byte
	Sources []*DB // by number
	// Clock is the time of day for whoever opened the cluster. It is not the railway's clock.
	Clock *clock.Clock
}

// DB is one ticket database.
type DB struct {
	Number rail.Source
	Name   string // host:port/database, for messages
	Pool   *pgxpool.Pool
	Clock  *clock.Clock // the cluster's
}

// Open takes the URLs of all of a cluster's sources, in any order. Only the first source has to be up.
func Open(ctx context.Context, urls []string) (*Cluster, error) { return open(ctx, urls, true) }

// OpenFirst opens only the first source, which must be among urls. That is enough for keys and nodes.
func OpenFirst(ctx context.Context, urls []string) (*Cluster, error) { return open(ctx, urls, false) }

func open(ctx context.Context, urls []string, all bool) (*Cluster, error) {
	databases, err := dialAll(ctx, urls)
	if err != nil {
		return nil, err
	}
	defer hangUp(ctx, databases)
	for _, db := range databases {
		if db.conn == nil {
			continue
		}
		if db.identity, err = readIdentity(ctx, db.conn); err != nil {
			return nil, fmt.Errorf("%s: %w", db.name, err)
		}
		if err := db.checkSchema(db.name); err != nil {
			return nil, err
		}
	}
	r, err := readRoster(ctx, databases)
	if err != nil {
		return nil, err
	}
	count := 1
	if all {
		count = len(r.names)
		r.assignUnreachableSources()
		if err := r.checkComplete(); err != nil {
			return nil, err
		}
		if len(urls) > count {
			return nil, fmt.Errorf("%d databases given, and this cluster has %d; to add one, run `seatgrid migrate` with every --db", len(urls), count)
		}
	}
	c := &Cluster{ID: r.members[0].cluster, Secret: r.secret, Clock: clock.New()}
	for number := range rail.Source(count) {
		db := r.members[number]
		source := &DB{Number: number, Name: db.name, Clock: c.Clock}
		db.config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error { return source.check(ctx, conn, c.ID) }
		if source.Pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), db.config); err != nil {
			c.Close()
			return nil, err
		}
		c.Sources = append(c.Sources, source)
	}
	return c, nil
}

// assignUnreachableSources gives the databases that are down the numbers that nobody claimed: by their last
// known address, else in order. A wrong guess is caught on connecting.
func (r *roster) assignUnreachableSources() {
	for _, byName := range []bool{true, false} {
		for number, name := range r.names {
			i := slices.IndexFunc(r.strangers, func(db *database) bool { return !byName || db.name == name })
			if i >= 0 && r.members[rail.Source(number)] == nil {
				r.members[rail.Source(number)] = r.strangers[i]
				r.strangers = slices.Delete(r.strangers, i, i+1)
			}
		}
	}
}

// check makes sure that a new connection has reached this source, whatever now answers at its address.
func (s *DB) check(ctx context.Context, conn *pgx.Conn, cluster string) error {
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

// Wrap names the source in an error.
func (s *DB) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.Name, err)
}

// Close waits for connections in use, then closes every pool.
func (c *Cluster) Close() {
	for _, source := range c.Sources {
		source.Pool.Close()
	}
}

// First returns the source that also holds timetables, keys and nodes.
func (c *Cluster) First() *DB { return c.Sources[0] }

// DeriveKey returns 32 bytes that every node agrees on, unrelated to those for any other purpose.
func (c *Cluster) DeriveKey(purpose string) []byte {
	key, err := hkdf.Key(sha256.New, c.Secret, []byte(c.ID), purpose, 32)
	if err != nil {
		panic(err) // only for lengths far from ours
	}
	return key
}

// DocumentKey returns the key that documents are hashed with.
func (c *Cluster) DocumentKey() rail.DocumentKey {
	return rail.DocumentKey(c.DeriveKey("documents"))
}
