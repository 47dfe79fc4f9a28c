package api_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/oracle"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func (n network) ask(t *testing.T, q client.Query) client.Availability {
	t.Helper()
	answer, err := n.client(t, 0).Availability(t.Context(), q, consistent)
	require.NoError(t, err)
	return answer
}

func testSpellings(t *testing.T, n network) {
	want := n.ask(t, client.Query{From: "北京", To: "上海", Date: "2031-03-04"})
	require.Len(t, want.Trains, 27)
	assert.True(t, slices.IsSortedFunc(want.Trains, func(a, b client.Row) int { return a.Departs.Compare(b.Departs) }))
	assert.Equal(t, map[string]string{"VNP": "北京南", "BJP": "北京", "AOH": "上海虹桥", "SHH": "上海"}, want.Stations)
	assert.Equal(t, "2031-03-04T06:30:00+08:00", want.Trains[0].Departs.Format(time.RFC3339))
	for _, q := range []client.Query{{From: " BeiJing ", To: "shanghai", Date: "20310304"}, {From: "北京　", To: "上海", Date: "2031年3月4日"}} {
		assert.Equal(t, want.Trains, n.ask(t, q).Trains, q)
	}
	assert.Equal(t, "2031-03-03", n.ask(t, client.Query{From: "vnp", To: "上海虹桥"}).Trains[0].ServiceDate, "the default is today")

	night := n.ask(t, client.Query{From: "南京", To: "SHH", Date: "2031-03-04", Train: "Z281"}).Trains
	require.Len(t, night, 1)
	assert.Equal(t, [2]string{"2031-03-03", "2031-03-04"}, [2]string{night[0].ServiceDate, night[0].Departs.Format(time.DateOnly)})

	run := n.send(t, "/v1/runs/"+url.PathEscape("z281次")+"/2031-03-04", "")
	assert.Contains(t, string(run.Body), `"trip_id":"Z281"`, "a run is found by its train's number")

	none := n.ask(t, client.Query{From: "青岛", To: "哈尔滨西"})
	assert.Empty(t, none.Trains)
	assert.Equal(t, "哈尔滨西", none.Places.To.Name, "even an empty answer names its places")
	assert.Equal(t, client.Place{ID: "北京", Name: "北京", Kind: "city"}, want.Places.From)
	assert.WithinDuration(t, time.Now(), none.AsOf, time.Hour)
}

func testBadQueries(t *testing.T, n network) {
	const ask = "/v1/availability?from=VNP&to=AOH"
	for _, bad := range []struct {
		path, body   string
		status       int
		code, detail string
	}{
		{"/v1/availability?from=VNP", "", 400, "bad_request", "from and to"},
		{"/v1/availability?from=beijingna&to=AOH", "", 400, "unknown_place", "北京南"},
		{ask + "&date=2031-03-06", "", 400, "outside_window", "2031-03-03 to 2031-03-05"},
		{ask + "&date=2031-03-02", "", 400, "outside_window", "2031-03-03 to 2031-03-05"},
		{ask + "&date=03/04/2031", "", 400, "bad_request", "start with the year"},
		{ask + "&class=steerage", "", 400, "bad_request", "hard_sleeper"},
		{ask + "&consistent=perhaps", "", 400, "bad_request", "true or false"},
		{ask + "&max_staleness=0", "", 400, "bad_request", "above zero"},
		{ask + "&after=3-1-1", "", 400, "bad_request", "not a position"},
		{ask + "&train=%zz", "", 400, "bad_request", "URL-encoded"},
		{ask + "&max_staleness=1ns", "", 503, "unavailable", "max_staleness"},
		{ask, "{}", 405, "wrong_method", "GET"},
		{"/v1/availability/watch?from=VNP&to=nowhere", "", 400, "unknown_place", "nowhere"},
		{"/v1/availability/batch", "{}", 400, "bad_request", "queries"},
		{"/v1/availability/batch", `{"queries":[`, 400, "bad_request", "not JSON"},
		{"/v1/journeys?from=VNP&to=AOH&changes=3", "", 400, "bad_request", "from 0 to 2"},
		{"/v1/stations?q=b&limit=0", "", 400, "bad_request", "from 1 to 100"},
		{"/v1/runs/G0/2031-03-04", "", 404, "no_such_run", "G0"},
		{"/v1/runs/G1/2031-04-04", "", 400, "outside_window", "2031-03-05"},
		{"/v1/runs/G1", "", 404, "no_such_call", "service_date"},
		{"/v1/trains", "", 404, "no_such_call", "/openapi.yaml"},
		{"/v1/tickets/lookup", `{"id_number":" "}`, 400, "bad_request", "id_number"},
		{"/v1/tickets/lookup", `{"id_number":1}`, 400, "bad_request", "id_number has the wrong type"},
		{"/v1/gates/check", `{"id_number":"1","station":"VNP","direction":"up"}`, 400, "bad_request", "direction"},
		{"/v1/gates/check", `{"id_number":"1","direction":"entry"}`, 400, "unknown_place", "station"},
		{"/v1/tickets/first/collect", `{"id_number":"1"}`, 400, "bad_request", "whole number"},
	} {
		reply := n.send(t, bad.path, bad.body)
		p := testcluster.Decode[api.Problem](t, reply, bad.status)
		assert.Equal(t, bad.code, p.Code, bad.path)
		assert.Contains(t, p.Detail, bad.detail, bad.path)
		assert.Equal(t, bad.status == http.StatusServiceUnavailable, reply.Header.Get("Retry-After") != "", bad.path)
	}
}

func testFilters(t *testing.T, n network) {
	sleepers := n.ask(t, client.Query{From: "北京", To: "上海", Date: "2031-03-04", Class: " Soft_Sleeper"}).Trains
	require.Len(t, sleepers, 3)
	for _, row := range sleepers {
		assert.Equal(t, map[string]int{"soft_sleeper": 36}, row.Remaining)
	}
	one := n.ask(t, client.Query{From: "北京", To: "上海", Date: "2031-03-04", Train: "g3 "}).Trains
	require.Len(t, one, 1)
	assert.Equal(t, "G3", one[0].Train)
	assert.Equal(t, map[string]int{"business": 21, "first": 112, "second": 1105}, one[0].Remaining)
}

func testReadAfterSale(t *testing.T, n network) {
	ride := n.whole(t, "G301", 1)
	q := n.query(ride)
	unsold := seatsLeft(n.ask(t, q))
	for sold := 1; sold <= 10; sold++ {
		n.sell(ride, 2000+sold, rail.Paid)
		committed := time.Now().Truncate(time.Millisecond)
		answer := n.ask(t, q)
		require.Equal(t, unsold-sold, seatsLeft(answer))
		require.False(t, answer.AsOf.Before(committed))
		elsewhere, err := n.client(t, 1+sold%2).Availability(t.Context(), q, client.Freshness{After: answer.Position})
		require.NoError(t, err)
		require.Equal(t, answer.Trains, elsewhere.Trains)
	}
}

func testCancelledRun(t *testing.T, n network) {
	ride := n.whole(t, "G303", 1)
	require.Len(t, n.ask(t, n.query(ride)).Trains, 1)
	n.cancel(ride)
	assert.Empty(t, n.ask(t, n.query(ride)).Trains)
	run, err := n.client(t, 0).Run(t.Context(), "G303", "2031-03-04", consistent)
	require.NoError(t, err)
	assert.Equal(t, "cancelled", run.Status)
	assert.Empty(t, run.Rides)
}

func testDeparted(t *testing.T, n network) {
	ride := n.whole(t, "G1", 0)
	n.SetNow(ride.Departs.Time())
	assert.Len(t, n.ask(t, n.query(ride)).Trains, 1)
	n.SetNow(ride.Departs.Time().Add(time.Second))
	assert.Empty(t, n.ask(t, n.query(ride)).Trains)
	assert.Len(t, n.ask(t, client.Query{From: "JGK", To: "AOH", Train: "G1"}).Trains, 1, "it has yet to leave a later stop")
	n.SetNow(ride.Arrives.Time().Add(time.Second))
	_, err := n.client(t, 0).Run(t.Context(), "G1", "2031-03-03", consistent)
	requireProblem(t, err, http.StatusGone, "finished")
}

func testRuns(t *testing.T, n network) {
	ride := n.whole(t, "G5", 1)
	n.Sell(testcluster.Sale{Run: ride.Run, From: 2, To: 4})
	n.Sell(testcluster.Sale{Run: ride.Run, Seat: 200, From: 3, To: ride.To})
	run, err := n.client(t, 0).Run(t.Context(), "G5", "2031-03-04", consistent)
	require.NoError(t, err)
	stops := int(ride.To)
	require.Len(t, run.Stops, stops)
	require.Len(t, run.Rides, stops*(stops-1)/2)
	assert.Equal(t, "北京南", run.Stops[0].Name)
	assert.Equal(t, json.Number("553.00"), run.Rides[stops-2].Fares["second"])
	var pairs []oracle.Ride
	for _, r := range run.Rides {
		pairs = append(pairs, oracle.Ride{TripID: "G5", Day: ride.Run.Date(), From: rail.Stop(r.FromStop), To: rail.Stop(r.ToStop)})
	}
	want, err := oracle.RemainingAnywhere(t.Context(), n.Store, pairs)
	require.NoError(t, err)
	for i, r := range run.Rides {
		assert.Equal(t, want[i].Remaining, r.Remaining, pairs[i])
	}
}

func testStations(t *testing.T, n network) {
	c := n.client(t, 0)
	for _, text := range []string{"上海虹", "shanghaih", "SHHQ", "aoh"} {
		found, err := c.Stations(t.Context(), text, 10)
		require.NoError(t, err)
		require.NotEmpty(t, found, text)
		assert.Equal(t, client.Place{ID: "AOH", Code: "AOH", Name: "上海虹桥", Kind: "station", City: "上海", Pinyin: "shanghaihongqiao"}, found[0])
	}
	found, err := c.Stations(t.Context(), "b", 2)
	require.NoError(t, err)
	assert.Len(t, found, 2)
	assert.JSONEq(t, `{"stations":[]}`, string(n.send(t, "/v1/stations?q="+url.QueryEscape("<无此站>"), "").Body))

	tt, err := c.Timetable(t.Context())
	require.NoError(t, err)
	assert.Equal(t, [3]string{"2031-03-03", "2031-03-05", "CNY"}, [3]string{tt.FirstDay, tt.LastDay, tt.Currency})
	assert.True(t, tt.Now.Equal(testcluster.Midnight))
}

func testBatch(t *testing.T, n network) {
	n.Simulate(7, 300)
	queries := []client.Query{{From: "nowhere", To: "AOH"}, n.query(n.whole(t, "G303", 1)), {From: "南京", To: "SHH", Date: "2031-03-04"}}
	for _, q := range n.RandomQueries(7, 150) { // more rides than one round counts
		queries = append(queries, client.Query{From: q.From, To: q.To, Date: q.Date})
	}
	c := n.client(t, 0)
	batch, err := c.Batch(t.Context(), queries, consistent)
	require.NoError(t, err)
	require.Len(t, batch.Results, len(queries))
	assert.Equal(t, "unknown_place", batch.Results[0].Problem.Code)
	for i, q := range queries[1:] {
		single, err := c.Availability(t.Context(), q, client.Freshness{After: batch.Position})
		require.NoError(t, err)
		want := []client.BatchRow{}
		for _, row := range single.Trains {
			served, err := rail.ParseDate(row.ServiceDate)
			require.NoError(t, err)
			nights := int(rail.DateOf(row.Departs) - served)
			want = append(want, client.BatchRow{TripID: row.TripID, Nights: nights, FromStop: row.FromStop, ToStop: row.ToStop, Remaining: row.Remaining})
		}
		require.Equal(t, client.BatchResult{Trains: want}, batch.Results[i+1], q)
	}
	saved := "\uFEFF" + `{"queries": [{"from": "VNP", "to": "AOH"}]}` + "\r\n"
	assert.Equal(t, http.StatusOK, n.send(t, "/v1/availability/batch", saved).Status, "a file with a byte order mark")
}
