package api

import (
	stdjson "encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/render"
	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/demo/sample"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// emptyStamp opens a hand-written reply as an empty wire.Stamp opens a struct.
const emptyStamp = `{"as_of":"0001-01-01T00:00:00.000Z","position":""`

// renderCase is the sample network's rides from Beijing to Shanghai on one day, and tickets for three of
// them. It renders each reply both by hand and through the structs of package wire.
type renderCase struct {
	from, to  *timetable.Place
	timetable *timetable.Timetable
	text      render.Text
	rides     []timetable.Ride
	remaining compute.Remaining
	tickets   []index.Ticket
}

func newRenderCase(t testing.TB) *renderCase {
	tt, err := sample.Timetable(1)
	require.NoError(t, err)
	from, err := tt.Place("北京")
	require.NoError(t, err)
	to, err := tt.Place("上海")
	require.NoError(t, err)
	day, err := rail.ParseDate("2031-03-04")
	require.NoError(t, err)
	c := &renderCase{
		from:      from,
		to:        to,
		timetable: tt,
		text:      render.NewText(tt),
		rides:     tt.Rides(nil, from, to, day),
		remaining: slices.Repeat([]byte{123, 0}, rail.MaxClasses), // 123 seats in every class
	}
	require.GreaterOrEqual(t, len(c.rides), 3)
	for i, ride := range c.rides[:3] {
		row := rail.Ticket{ID: math.MaxInt64 - rail.TicketID(i), Run: ride.Run, Seat: rail.Seat(50 * i), From: ride.From, To: ride.To, Status: rail.Paid}
		ticket, ok := index.Resolve(tt, row)
		require.True(t, ok)
		c.tickets = append(c.tickets, ticket)
	}
	return c
}

func (c *renderCase) availabilityByHand(b []byte) []byte {
	b = append(b, emptyStamp...)
	b = c.text.AppendPlaces(b, c.from, c.to)
	b = append(b, `,"stations":`...)
	b = c.text.AppendStations(b, c.rides)
	b = append(b, `,"trains":[`...)
	for i := range c.rides {
		b = c.text.AppendRow(render.AppendComma(b), &render.RowOptions{}, &c.rides[i], c.remaining)
		b = append(b, '}')
	}
	return append(b, "]}"...)
}

func (c *renderCase) availabilityStruct() *wire.Availability {
	tt := c.timetable
	reply := &wire.Availability{Stations: wire.StationNames{}, Trains: make([]wire.Row, 0, len(c.rides))}
	reply.Places.From = wire.Place{ID: c.from.ID, Name: c.from.Name, Kind: c.from.Kind()}
	reply.Places.To = wire.Place{ID: c.to.ID, Name: c.to.Name, Kind: c.to.Kind()}
	for i := range c.rides {
		ride := &c.rides[i]
		row := wire.Row{Ride: wireRide(tt, ride), Remaining: wire.Counts{}}
		for number, class := range tt.Trips[ride.Trip].Consist.Classes {
			row.Remaining[class.Name] = c.remaining.Of(rail.Class(number))
		}
		reply.Stations[row.From] = tt.Stations[ride.FromStation].Name
		reply.Stations[row.To] = tt.Stations[ride.ToStation].Name
		reply.Trains = append(reply.Trains, row)
	}
	return reply
}

func (c *renderCase) lookupByHand(b []byte) []byte {
	b = append(b, emptyStamp+`,"tickets":`...)
	b = c.text.AppendTickets(b, c.tickets)
	return append(b, '}')
}

func (c *renderCase) lookupStruct() *wire.Tickets {
	reply := &wire.Tickets{Tickets: make([]wire.Ticket, 0, len(c.tickets))}
	for i := range c.tickets {
		reply.Tickets = append(reply.Tickets, wireTicket(c.timetable, &c.tickets[i]))
	}
	return reply
}

func TestHandWrittenRepliesMatchTheStructs(t *testing.T) {
	c := newRenderCase(t)
	// The sample has one time zone, so these stand for a railway at UTC and one west of it.
	c.tickets[0].Ride.DepartsOffset = 0
	c.tickets[1].Ride.ArrivesOffset = -(3*3600 + 1800)

	availability, err := json.Marshal(c.availabilityStruct(), replyOptions)
	require.NoError(t, err)
	assert.JSONEq(t, string(availability), string(c.availabilityByHand(nil)))

	lookup, err := json.Marshal(c.lookupStruct(), replyOptions)
	require.NoError(t, err)
	assert.JSONEq(t, string(lookup), string(c.lookupByHand(nil)))
}

// BenchmarkRender shows what writing a reply by hand gains over building and encoding its struct.
func BenchmarkRender(b *testing.B) {
	c := newRenderCase(b)
	b.Logf("%d rides, %d tickets", len(c.rides), len(c.tickets))
	b.Run("availability", func(b *testing.B) { benchmarkRender(b, c.availabilityByHand, c.availabilityStruct) })
	b.Run("lookup", func(b *testing.B) { benchmarkRender(b, c.lookupByHand, c.lookupStruct) })
}

func benchmarkRender[T any](b *testing.B, byHand func([]byte) []byte, build func() *T) {
	b.Run("by hand", func(b *testing.B) {
		b.ReportAllocs()
		body := byHand(nil)
		for b.Loop() {
			body = byHand(body[:0])
		}
	})
	b.Run("struct", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if _, err := json.Marshal(build(), replyOptions); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("struct with encoding-json", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if _, err := stdjson.Marshal(build()); err != nil {
				b.Fatal(err)
			}
		}
	})
}
