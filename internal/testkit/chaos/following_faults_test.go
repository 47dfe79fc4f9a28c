package chaos

import (
	"errors"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/testkit/proxy"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// followingFaults strike a followed database, or the node that follows it. Each undoes itself.
// The default run has the first three.
var followingFaults = []struct {
	name string
	do   func(f *following, hold time.Duration) error
}{
	{"kill -9 the follower", func(f *following, hold time.Duration) error {
		h := f.follower()
		if err := h.kill(); err != nil {
			return err
		}
		time.Sleep(hold)
		return h.start()
	}},
	{"crash their Postgres", func(f *following, hold time.Duration) error {
		f.server.Crash()
		time.Sleep(hold)
		return f.server.Resume()
	}},
	{"promote their standby, which is behind", (*following).failOver},
	{"SIGSTOP the follower", func(f *following, hold time.Duration) error {
		f.follower().freeze(hold)
		return nil
	}},
	{"cut the follower from our Postgres", func(f *following, hold time.Duration) error {
		links := f.follower().links
		breakLinks(links[:], (*proxy.Proxy).Cut, hold)
		return nil
	}},
	{"freeze the link to their Postgres", func(f *following, hold time.Duration) error {
		breakLinks([]*proxy.Proxy{f.link}, (*proxy.Proxy).Freeze, hold+tightStaleness)
		return nil
	}},
	{"drop the slot", (*following).dropSlot},
	{"truncate one of their tables", (*following).truncate},
}

// follower returns the host whose node follows the first database.
func (f *following) follower() (found *host) {
	testcluster.Await(f.t, func(t *assert.CollectT) {
		var address string
		row := f.Store.First().Pool.QueryRow(f.t.Context(), `SELECT node FROM seatgrid.followers WHERE database = $1`, f.app.Databases[0].Name)
		require.NoError(t, row.Scan(&address))
		i := slices.IndexFunc(f.hosts, func(h *host) bool { return h.spec.Cluster == address })
		require.GreaterOrEqual(t, i, 0, "the follower %q is none of the nodes", address)
		found = f.hosts[i]
	})
	return found
}

// dropSlot drops the slot while the nodes are cut off and sales go on, so that the stream has a gap.
func (f *following) dropSlot(hold time.Duration) error {
	f.link.Cut()
	defer f.link.Heal()
	time.Sleep(hold)
	testcluster.Await(f.t, func(t *assert.CollectT) {
		dropped, err := f.app.Databases[0].Pool.Exec(f.t.Context(), `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots`)
		require.NoError(t, err) // the slot is in use until Postgres has noticed the cut
		require.Positive(t, dropped.RowsAffected())
	})
	return nil
}

// failOver replaces their server with a standby that has no slot, and lacks the latest commits.
func (f *following) failOver(hold time.Duration) error {
	ctx, db := f.t.Context(), f.app.Databases[0]
	standby, err := f.server.Backup(ctx, true) // it stays halted, and so falls behind
	if err != nil {
		return err
	}
	time.Sleep(hold)
	f.change(func() *legacy.Database {
		f.server.Crash()
		err = f.server.Replace(standby)
		db.Pool.Reset()
		_, promoteErr := db.Pool.Exec(ctx, `SELECT pg_promote()`)
		err = errors.Join(err, promoteErr)
		return db
	})
	return err
}

func (f *following) truncate(time.Duration) (err error) {
	tables := map[legacy.Shape]string{legacy.Sharded: "app.item_0, app.orders_1, app.item_2, app.orders_3", legacy.Partitioned: "sales.ticket"}
	f.change(func() *legacy.Database {
		db := f.app.Databases[0]
		_, err = db.Pool.Exec(f.t.Context(), `TRUNCATE `+tables[f.app.Shape])
		return db
	})
	return err
}
