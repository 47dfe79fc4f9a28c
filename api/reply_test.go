package api

import (
	stdjson "encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/demo/sample"
	"github.com/seatgrid/seatgrid/internal/rail"
)

func TestHowAnOrderIsSpelled(t *testing.T) {
	order := wire.Order{ID: "ab", Status: "held", CreatedAt: time.UnixMicro(1_500_999).UTC(), Total: wireFare(55300)}
	text, err := json.Marshal(&order, replyOptions)
	require.NoError(t, err)
	assert.JSONEq(t, `{"id":"ab","status":"held","created_at":"1970-01-01T00:00:01.500Z","tickets":[],"total":553}`, string(text))
	assert.Contains(t, string(text), `"total":553.00`)
}

func TestATicketOfADroppedRunHasOnlyWhatItsRowSays(t *testing.T) {
	tt, err := sample.Timetable(1)
	require.NoError(t, err)
	free := int64(0)
	view := readView{loadedTimetable: &loadedTimetable{Railway: compute.NewRailway(tt, rail.Edition{})}}
	ticket := view.soldTicket(&orderdb.SoldTicket{
		ID: 7, Run: rail.NewRunID(rail.MaxTripNo, 1), TripID: "gone", From: 1, To: 2,
		Class: "second", Coach: new(3), Seat: new(4), Status: "refunded", Hundredths: &free,
	})
	text, err := json.Marshal(&ticket, replyOptions)
	require.NoError(t, err)
	assert.JSONEq(t, `{"id":7,"id_text":"7","status":"refunded","trip_id":"gone","service_date":"1970-01-02",
		"from_stop":1,"to_stop":2,"class":"second","coach":3,"seat":4,"fare":0}`, string(text))
}

// BenchmarkDecodeBatch shows what refusing unknown fields costs on the largest body, beside encoding/json.
func BenchmarkDecodeBatch(b *testing.B) {
	queries := slices.Repeat([]wire.Query{{From: "北京", To: "AOH", Date: "2031-03-04"}}, MaxBatchQueries)
	body := mustJSON(wire.BatchRequest{Queries: queries})
	run := func(name string, decode func(*wire.BatchRequest) error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := decode(new(wire.BatchRequest)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("strict", func(into *wire.BatchRequest) error { return json.Unmarshal(body, into, bodyOptions) })
	run("encoding-json", func(into *wire.BatchRequest) error { return stdjson.Unmarshal(body, into) })
}
