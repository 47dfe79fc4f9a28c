package main

import (
	"context"
	"iter"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const writeBackEntries = `    write_back:
      entered: UPDATE app.item_{shard} SET state = 20 WHERE id = $1 AND state = 10
`

func TestAFollowedTicketFromSaleToWriteBack(t *testing.T) {
	ctx := t.Context()
	c := testcluster.Start(t, testcluster.Options{Days: 1, Configure: func(c *node.Config) { c.EntryWindow = 72 * time.Hour }})
	app, err := legacy.Install(ctx, pgtest.Databases(t, 1), legacy.Options{Shape: legacy.Sharded, Timetable: c.Timetable, First: c.First, Days: 1})
	require.NoError(t, err)
	t.Cleanup(app.Close)
	railway := app.Databases[0].Pool
	grant := func(sql string) {
		_, err := railway.Exec(ctx, sql)
		require.NoError(t, err)
	}
	grant(`GRANT UPDATE ON ALL TABLES IN SCHEMA app TO ` + legacy.Reader)
	sh := shellFor(t, c)
	sh.ok("follow", "set", mappingFileOf(t, app.Mapping()+writeBackEntries))

	// Every ride must board on the one open day, so it starts at the first stop.
	seller := app.Seller(1)
	var sale legacy.Change
	for sale.Status != rail.Paid || sale.Rides[0].From != 1 {
		sale, err = seller.Do(ctx, legacy.Sell)
		require.NoError(t, err)
	}
	caller, err := client.New(c.Nodes[0].URL, client.Options{Key: c.Keys[state.RoleOps], Attempts: 1})
	require.NoError(t, err)
	passenger := client.Document{Type: sale.Passenger.Type, Number: sale.Passenger.Number}
	var ticket client.Ticket
	testcluster.Await(t, func(collect *assert.CollectT) {
		found, err := caller.Lookup(ctx, passenger, client.Freshness{Consistent: true})
		require.NoError(collect, err)
		require.Len(collect, found.Tickets, 1)
		ticket = found.Tickets[0]
	})
	picked, err := caller.Collect(ctx, ticket.ID, passenger)
	require.NoError(t, err)
	require.Equal(t, sale.Key, picked.RailwayKey)

	// The mark waits, with its cause, for as long as the railway refuses it.
	grant(`REVOKE UPDATE ON ALL TABLES IN SCHEMA app FROM ` + legacy.Reader)
	verdict, err := caller.CheckGate(ctx, client.GateCheck{Document: passenger, Station: ticket.From, Direction: client.Entry})
	require.NoError(t, err)
	require.True(t, verdict.Admit)
	sh.await("permission denied", "status")
	metrics, err := caller.Metrics(ctx)
	require.NoError(t, err)
	assert.Contains(t, string(metrics), `seatgrid_write_back_pending{database="db1"} 1`)
	grant(`GRANT UPDATE ON ALL TABLES IN SCHEMA app TO ` + legacy.Reader)
	testcluster.Await(t, func(collect *assert.CollectT) {
		var code int
		require.NoError(collect, railway.QueryRow(ctx, `SELECT state FROM `+picked.RailwayPart+` WHERE id = $1`, sale.Key).Scan(&code))
		require.Equal(collect, 20, code)
	})

	query := client.Query{From: ticket.From, To: ticket.To, Date: ticket.ServiceDate, Train: ticket.Train}
	watching, stopWatching := context.WithTimeout(ctx, testcluster.Patience)
	defer stopWatching()
	next, stopPulling := iter.Pull2(caller.Watch(watching, query, client.Freshness{Consistent: true}))
	defer stopPulling()
	before, err, _ := next()
	require.NoError(t, err)
	_, err = railway.Exec(ctx, `UPDATE `+picked.RailwayPart+` SET state = 30 WHERE id = $1`, sale.Key)
	require.NoError(t, err)
	after, err, _ := next()
	require.NoError(t, err)
	assert.Equal(t, before.Trains[0].Remaining[ticket.Class]+1, after.Trains[0].Remaining[ticket.Class])

	journalled(t, c)
	var statuses []string
	for _, line := range sh.tail() {
		if line.After != nil && line.After.ID == rail.TicketID(ticket.ID) {
			statuses = append(statuses, line.After.Status)
		}
	}
	assert.Equal(t, []string{"paid", "collected", "entered", "refunded"}, statuses)

	scratch, err := node.StartScratch(ctx, c.URLs, "127.0.0.1:0", string(before.Position), c.Config().HTTPConfig)
	require.NoError(t, err)
	defer scratch.Close()
	past, err := client.New(scratch.URL, client.Options{Pinned: true})
	require.NoError(t, err)
	replayed, err := past.Availability(ctx, query, client.Freshness{})
	require.NoError(t, err)
	assert.Equal(t, before.Trains[0].Remaining, replayed.Trains[0].Remaining)
}
