package source

import (
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Cluster is the ticket databases of one railway.
type Cluster struct {
	// Sources is indexed by DB.Number, and is never empty.
	Sources []*DB
	// Clock is this process's time of day, which marks are stamped with. It is not the railway's clock,
	// which may be set to another day for a rehearsal.
	Clock *clock.Clock

	// id and secret are made by the first migration, and never change.
	id     string
	secret []byte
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
	defer closeAll(ctx, databases)
	if err := identifyAll(ctx, databases); err != nil {
		return nil, err
	}
	r, err := readRoster(ctx, databases)
	if err != nil {
		return nil, err
	}
	if !all {
		return r.openPools(ctx, 1)
	}
	r.assignUnreachableSources()
	if err := r.checkComplete(); err != nil {
		return nil, err
	}
	if len(urls) > len(r.names) {
		return nil, fmt.Errorf("%d databases given, and this cluster has %d; to add one, run `seatgrid migrate` with every --db", len(urls), len(r.names))
	}
	return r.openPools(ctx, len(r.names))
}

// identifyAll reads the identity of every database that is up, and refuses one with another schema version.
func identifyAll(ctx context.Context, databases []*database) error {
	for _, db := range databases {
		if db.conn == nil {
			continue
		}
		var err error
		db.identity, err = readIdentity(ctx, db.conn)
		if err != nil {
			return fmt.Errorf("%s: %w", db.name, err)
		}
		if err := db.identity.checkSchema(db.name); err != nil {
			return err
		}
	}
	return nil
}

// openPools returns a Cluster of the roster's first count sources. The pools connect on first use.
func (r *roster) openPools(ctx context.Context, count int) (*Cluster, error) {
	c := &Cluster{id: r.members[0].identity.cluster, secret: r.secret, Clock: clock.New()}
	for number := range rail.Source(count) {
		member := r.members[number]
		db := &DB{Number: number, Name: member.name, Clock: c.Clock}
		member.config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error { return db.checkIdentity(ctx, conn, c.id) }
		pool, err := newPool(context.WithoutCancel(ctx), member.config)
		if err != nil {
			c.Close()
			return nil, err
		}
		db.Pool = pool
		c.Sources = append(c.Sources, db)
	}
	return c, nil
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
	key, err := hkdf.Key(sha256.New, c.secret, []byte(c.id), purpose, 32)
	if err != nil {
		panic(err) // HKDF fails only if asked for thousands of bytes
	}
	return key
}

// DocumentKey returns the key that documents are hashed with.
func (c *Cluster) DocumentKey() rail.DocumentKey {
	return rail.DocumentKey(c.DeriveKey("documents"))
}
