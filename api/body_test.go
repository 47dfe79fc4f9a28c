package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func TestBodiesAreReadStrictly(t *testing.T) {
	t.Parallel()
	n := startNetwork(t, testcluster.Options{Days: 2})
	const leg = `"trip_id":"G5","service_date":"2031-03-04","from_stop":1,"to_stop":3,"class":"second"`
	number := documentOf(1).Number
	kim := fmt.Sprintf(`"id_number":%q,"name":"Kim Example"`, number)
	order := func(leg, passenger string) string {
		return fmt.Sprintf(`{"legs":[{%s}],"passengers":[{%s}]}`, leg, passenger)
	}
	ticket := fmt.Sprint("/v1/tickets/", n.sell(n.whole(t, "G7", 1), 2, rail.Paid))

	for _, c := range []struct{ path, body, field string }{
		{"/v1/orders", order(leg, kim+`,"type":"child"`), "passengers[0].type"},
		{"/v1/orders", order(leg, kim+`,"seat":"05F"`), "passengers[0].seat"},
		{"/v1/orders", order(leg, kim+`,"name":"Kim Example"`), "passengers[0].name is given twice"},
		{"/v1/orders", order(leg, fmt.Sprintf(`%q:"Kim Example"`, number)), "passengers[0].(name withheld)"},
		{"/v1/orders", order(leg, fmt.Sprintf(`"id_number":%q,"name":" \u200b "`, number)), "passengers[0].name"},
		{"/v1/orders", order(leg, `"id_number":"123","name":"Kim Example"`), "passengers[0].id_number"},
		{"/v1/orders", order(leg, kim+`,"wish":"roof"`), "passengers[0].wish"},
		{"/v1/orders", order(leg+`,"wish":"window"`, kim), "legs[0].wish"},
		{"/v1/orders", order(leg+`,"waitlist":true`, kim), "legs[0].waitlist"},
		{"/v1/orders", order(`"from_stop":300`, kim), "legs[0].from_stop"},
		{"/v1/orders", `{"wait_list":1,"hold":5}`, "wait_list"},
		{"/v1/orders", `{"hold":5}`, "hold"},
		{ticket + "/change", `{"date":"2031-03-03","class":"first"}`, "date"},
		{ticket + "/change", `{"train":"G9","class":"first"}`, "train"},
		{ticket + "/refund", `{"amount":5}`, "amount"},
		{"/v1/tickets/lookup", fmt.Sprintf(`{"id_number":%q,"type":"passport"}`, number), "type"},
		{"/v1/availability/batch", `{"queries":[{"from":"VNP","to":"AOH","day":"2031-03-04"}]}`, "queries[0].day"},
		{"/v1/replay", `{"from":"2031-03-04T00:00:00Z","dry":true}`, "dry"},
	} {
		detail := testcluster.Decode[api.Problem](t, n.send(t, c.path, c.body), http.StatusBadRequest).Detail
		assert.Contains(t, detail, c.field)
		assert.NotRegexp(t, "Kim|123|"+number, detail)
	}

	mistyped := `"id_number":"110101199001010000","name":"Kim Example"`
	held := testcluster.Decode[client.Order](t, n.send(t, "/v1/orders?wait=30s", order(leg+`,"our_reference":7`, mistyped)), http.StatusOK)
	assert.Equal(t, "held", held.Status)
	assert.Contains(t, held.Hint, "check digit")
	assert.Equal(t, http.StatusOK, n.send(t, ticket+"/change", `{`+leg+`,"train":"G5","waitlist":["first"],"wish":"window"}`).Status)
}
