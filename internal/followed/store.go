package followed

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/source"
)

// WakeChannel is notified in the first source when a consistent read waits for the followers.
const WakeChannel = "seatgrid_follow"

// Key names a row of a followed database.
type Key struct {
	// Database is its name in the mapping, and Part is that of the mapping's entry and shard.
	Database, Part string
	// Ticket is the railway's own key, as text.
	Ticket string
}

// Store is the followed tables of all of a cluster's sources.
type Store struct {
	cluster *source.Cluster
}

// NewStore returns the store of a cluster.
func NewStore(cluster *source.Cluster) Store { return Store{cluster: cluster} }

// SetDatabases says which databases are followed, and the globs of the trains that they sell. Until
// a database's follower has loaded a train, answers about that train are refused. Everything kept of
// any other database is deleted, so no names ends the following. It is safe to repeat.
func (s Store) SetDatabases(ctx context.Context, names, trains []string) error {
	names = append([]string{}, names...) // nil would be NULL, which equals nothing
	var failures []error
	for _, db := range s.cluster.Sources {
		err := pgx.BeginFunc(ctx, db.Pool, func(tx pgx.Tx) error { return setDatabases(ctx, tx, names, trains) })
		failures = append(failures, db.Wrap(err))
	}
	return errors.Join(failures...)
}

func setDatabases(ctx context.Context, tx pgx.Tx, names, trains []string) error {
	// A follower locks its database's row before it writes, so none adds tickets after this.
	rows, _ := tx.Query(ctx, `DELETE FROM seatgrid.followed_databases WHERE name <> ALL ($1) RETURNING name`, names)
	removed, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	var batch pgx.Batch
	batch.Queue(`SET LOCAL statement_timeout = 0`)
	for _, table := range []string{"followed_tickets", "followed_problems", "followed_marks"} {
		batch.Queue(`DELETE FROM seatgrid.`+table+` WHERE database = ANY ($1)`, removed)
	}
	batch.Queue(`
		INSERT INTO seatgrid.followed_databases AS d (name, trains) SELECT unnest($1::text[]), $2
		ON CONFLICT (name) DO UPDATE SET trains = excluded.trains WHERE d.trains <> excluded.trains`, names, trains)
	return tx.SendBatch(ctx, &batch).Close()
}
