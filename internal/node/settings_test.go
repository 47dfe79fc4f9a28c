package node_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/booking/webhook"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// buy orders and pays for a seat through a node. It returns the order's id, and how long it was held for.
func buy(t *testing.T, c *testcluster.Cluster, n *node.Node, passport string) (id string, hold time.Duration) {
	t.Helper()
	sales, err := client.New(n.URL, client.Options{Key: c.Keys[state.RoleSales]})
	require.NoError(t, err)
	order, err := sales.PlaceOrder(t.Context(), client.NewOrder{
		Legs:       []client.OrderLeg{{TripID: "G1", ServiceDate: (c.First + 1).String(), FromStop: 1, ToStop: 2, Class: "second"}},
		Passengers: []client.Passenger{{Document: client.Document{Type: "passport", Number: passport}, Name: "Kim Example"}},
	}, 30*time.Second)
	require.NoError(t, err)
	require.NoError(t, c.Store.First().Pool.QueryRow(t.Context(), `SELECT max(expires_at) - now() FROM seatgrid.orders`).Scan(&hold))
	paid := testcluster.Call(t, http.MethodPost, fmt.Sprintf("%s/v1/orders/%s/pay", n.URL, order.ID), c.Keys[state.RoleSales], nil)
	require.Equal(t, http.StatusOK, paid.Status, "%s", paid.Body)
	return string(order.ID), hold.Round(5 * time.Minute)
}

func awaitDisagreements(t *testing.T, n *node.Node, want ...wire.Disagreement) {
	t.Helper()
	testcluster.Await(t, func(t *assert.CollectT) { assert.Equal(t, want, n.Status(context.Background()).Disagreements) })
}

func TestNodesShareSettingsAndARollingRestartChangesThem(t *testing.T) {
	t.Parallel()
	var events sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var event webhook.Event
		assert.NoError(t, json.NewDecoder(request.Body).Decode(&event))
		events.Store(event.ID, true)
	}))
	t.Cleanup(receiver.Close)
	const secret = "nobody may read this secret"
	changed := func(config *node.Config) {
		config.Selling.WebhookURL, config.Selling.WebhookSecret, config.Selling.HoldTime = receiver.URL+"/token", secret, time.Hour
	}
	c := testcluster.Start(t, testcluster.Options{Days: 2})
	old := c.Nodes[0]
	renewed := mustStartNode(t, c, changed)
	c.AwaitHealthy()

	id, hold := buy(t, c, old, "ZZ0000001")
	assert.Equal(t, 15*time.Minute, hold)
	require.True(t, old.Booking.AllocatesFor(0), "the node without --webhook-url also delivers")
	testcluster.Await(t, func(t *assert.CollectT) {
		_, delivered := events.Load(id + ".paid")
		assert.True(t, delivered)
	})
	awaitDisagreements(t, old,
		wire.Disagreement{Flag: "--hold-time", Node: string(renewed.Grid.Address()), Given: "1h0m0s", InUse: "15m0s"},
		wire.Disagreement{Flag: "--webhook-secret", Node: string(old.Grid.Address()), Given: "none", InUse: "hidden"},
		wire.Disagreement{Flag: "--webhook-url", Node: string(old.Grid.Address()), Given: "none", InUse: "hidden"})
	awaitVerdict(t, old, "was given another --hold-time")
	var readable bool
	require.NoError(t, c.Store.First().Pool.QueryRow(t.Context(), `
		SELECT bool_or(position($1 IN sealed) > 0)
		FROM (SELECT sealed FROM seatgrid.settings UNION ALL SELECT sealed_settings FROM seatgrid.nodes) stored`, []byte(secret)).Scan(&readable))
	assert.False(t, readable)

	old.Drain()
	c.Stop(old)
	mustStartNode(t, c, changed)
	c.AwaitHealthy()
	awaitDisagreements(t, renewed)
	_, hold = buy(t, c, renewed, "ZZ0000002")
	assert.Equal(t, time.Hour, hold)
}

func TestOneNodesShortRetentionPrunesNothing(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Days: 1, Configure: func(config *node.Config) { config.VerifyEvery = time.Second }})
	checkpoints := func(t require.TestingT) []state.Checkpoint {
		all, err := state.JournalOf(c.Store.First()).Checkpoints(context.Background())
		require.NoError(t, err)
		return all
	}
	first, oldest := c.Nodes[0], checkpoints(t)[0]
	short := mustStartNode(t, c, func(config *node.Config) { config.Retention = time.Millisecond })
	first.Drain()
	c.Stop(first)
	require.Same(t, short, c.Listener(0))

	before := checkpoints(t)
	testcluster.Await(t, func(t *assert.CollectT) {
		now := checkpoints(t)
		assert.GreaterOrEqual(t, now[len(now)-1].ID, before[len(before)-1].ID+2)
	})
	assert.Equal(t, oldest.ID, checkpoints(t)[0].ID)
	awaitDisagreements(t, short, wire.Disagreement{Flag: "--retention", Node: string(short.Grid.Address()), Given: "1ms", InUse: "72h0m0s"})
}
