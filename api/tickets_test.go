package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func documentBody(passenger int) string {
	return fmt.Sprintf(`{"id_number":%q}`, documentOf(passenger).Number)
}

func testKeysOfTwoCallers(t *testing.T, n network) {
	const passenger = 1060
	ride := n.whole(t, "G27", 0)
	id := n.sell(ride, passenger, rail.Paid)
	n.settle(t)
	n.boardingTime(ride)
	first, second := n.Keys[state.RoleGate], n.Keys[state.RoleOps]
	post := func(key, path, body string) testcluster.Reply {
		return n.sendAs(t, key, http.MethodPost, path, body, "Idempotency-Key", "81")
	}

	collect := fmt.Sprintf("/v1/tickets/%d/collect", id)
	assert.Equal(t, http.StatusOK, post(first, collect, documentBody(passenger)).Status)
	assert.Equal(t, http.StatusConflict, post(second, collect, documentBody(passenger)).Status)
	assert.Equal(t, http.StatusOK, post(first, collect, documentBody(passenger)).Status)

	check := func(key, station string, direction client.Direction) string {
		body := fmt.Sprintf(`{"id_number":%q,"station":%q,"direction":%q}`, documentOf(passenger).Number, station, direction)
		return testcluster.Decode[client.Verdict](t, post(key, "/v1/gates/check", body), http.StatusOK).Reason
	}
	for _, direction := range []client.Direction{client.Entry, client.Exit} {
		station := n.gate(ride, passenger, direction).Station
		assert.Equal(t, "ok", check(first, station, direction))
		n.settle(t)
		assert.Equal(t, "already_used", check(second, station, direction))
		assert.Equal(t, "ok", check(first, station, direction))
	}
	assert.Equal(t, "already_used", check(first, "南京南", client.Exit), "a check at another station is no repeat")
}

func testFarePaid(t *testing.T, n network) {
	ride := n.whole(t, "G27", 1)
	id := n.sell(ride, 1061, rail.Paid)
	n.Exec(ride.Source, `UPDATE seatgrid.tickets SET fare_hundredths = 41250 WHERE id = $1`, id)
	n.settle(t)
	ticket, err := n.client(t, 0).Collect(t.Context(), id, documentOf(1061))
	require.NoError(t, err)
	assert.Equal(t, "412.50", ticket.Fare.String(), "the plan's fare is 933")
}

func testLargeTicketIDs(t *testing.T, n network) {
	const passenger, id = 1062, "1682790903965503489"
	ride := n.whole(t, "G27", 1)
	n.Exec(ride.Source, `UPDATE seatgrid.tickets SET id = `+id+` WHERE id = $1`, n.sell(ride, passenger, rail.Paid))
	n.settle(t)
	found := testcluster.Decode[client.Tickets](t, n.send(t, "/v1/tickets/lookup", documentBody(passenger)), http.StatusOK)
	require.Len(t, found.Tickets, 1)
	require.Equal(t, id, found.Tickets[0].IDText)
	collected := n.send(t, "/v1/tickets/"+id+"/collect", documentBody(passenger))
	assert.Equal(t, id, testcluster.Decode[client.Ticket](t, collected, http.StatusOK).IDText)

	changed := testcluster.Decode[struct {
		client.Ticket
		ReplacesText string `json:"replaces_text"`
	}](t, n.send(t, "/v1/tickets/"+id+"/change", `{"class":"second"}`), http.StatusOK)
	assert.Equal(t, id, changed.ReplacesText)
	assert.Equal(t, fmt.Sprint(changed.ID), changed.IDText)
}
