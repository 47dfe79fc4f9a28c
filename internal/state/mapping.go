package state

import (
	"context"
	"encoding/hex"

	"github.com/jackc/pgx/v5"
)

// StoredMapping is the file that says which of a railway's own databases the cluster follows.
type StoredMapping struct {
	// Revision rises each time that a mapping is set or following is stopped. It is zero before the first.
	Revision int64
	// Name is the file's name, for messages.
	Name string
	// Text is nil while the cluster follows nothing.
	Text []byte
}

// Mapping returns the stored mapping.
func (r Registry) Mapping(ctx context.Context) (stored StoredMapping, err error) {
	err = r.first.Pool.QueryRow(ctx, `SELECT revision, name, content FROM seatgrid.follow_mapping`).
		Scan(&stored.Revision, &stored.Name, &stored.Text)
	return stored, r.first.Wrap(err)
}

// SetMapping replaces the stored mapping, which running nodes then take up. A nil text ends following.
func (r Registry) SetMapping(ctx context.Context, name string, text []byte) (revision int64, err error) {
	err = r.first.QueryRowReplicated(ctx, `
		UPDATE seatgrid.follow_mapping SET revision = revision + 1, name = $1, content = $2 RETURNING revision`,
		name, text).Scan(&revision)
	return revision, r.first.Wrap(err)
}

// FollowSlot returns the name of this cluster's replication slot in a followed database. It differs between clusters,
// and between the databases of a mapping, because slot names are shared by all databases on a server.
func (r Registry) FollowSlot(database string) string {
	return "seatgrid_follow_" + hex.EncodeToString(r.cluster.DeriveKey("follow slot " + database)[:8])
}

// SlotHome is a followed database in which the cluster may have a slot. It is remembered until that slot is known
// to be gone, since a forgotten slot would make the railway's server keep WAL.
type SlotHome struct {
	Database string // its name in the mapping
	URL      string
}

// SlotHomes returns the databases in which the cluster may have a slot.
func (r Registry) SlotHomes(ctx context.Context) ([]SlotHome, error) {
	rows, _ := r.first.Pool.Query(ctx, `SELECT database, url FROM seatgrid.follow_slot_homes ORDER BY database, url`)
	homes, err := pgx.CollectRows(rows, pgx.RowToStructByPos[SlotHome])
	return homes, r.first.Wrap(err)
}

// AddSlotHome remembers a database. Call it before storing a mapping that names the database.
func (r Registry) AddSlotHome(ctx context.Context, home SlotHome) error {
	_, err := r.first.Pool.Exec(ctx, `INSERT INTO seatgrid.follow_slot_homes VALUES ($1, $2) ON CONFLICT DO NOTHING`, home.Database, home.URL)
	return r.first.Wrap(err)
}

// RemoveSlotHome forgets a database.
func (r Registry) RemoveSlotHome(ctx context.Context, home SlotHome) error {
	_, err := r.first.Pool.Exec(ctx, `DELETE FROM seatgrid.follow_slot_homes WHERE database = $1 AND url = $2`, home.Database, home.URL)
	return r.first.Wrap(err)
}
