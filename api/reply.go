package api

import (
	stdjson "encoding/json"
	"math"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatgrid/seatgrid/api/render"
	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Most replies are the structs of package wire. Only the seat counts and the lookup are written by hand,
// for speed, and these options make a struct spell its values as those renderers do.
var replyOptions = json.JoinOptions(
	json.Deterministic(true),
	jsontext.EscapeForHTML(true),
	jsontext.EscapeForJS(true),
	jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.JoinMarshalers(json.MarshalFunc(marshalTime), json.MarshalFunc(marshalNumber), json.MarshalToFunc(marshalInt))),
)

// marshalTime writes a moment in UTC with its milliseconds, and a time from withOffset with its
// offset in digits, even if that is +00:00.
func marshalTime(t time.Time) ([]byte, error) {
	if t.Location() == time.UTC {
		return t.AppendFormat(nil, `"2006-01-02T15:04:05.000Z"`), nil
	}
	return t.AppendFormat(nil, `"2006-01-02T15:04:05-07:00"`), nil
}

// marshalNumber is needed because this encoder would take encoding/json's Number for a string.
func marshalNumber(n stdjson.Number) ([]byte, error) { return []byte(n), nil }

// nullInt in an int field of a reply is written as null. A ticket's coach and seat need it, because
// the Go client shares the struct and has them as plain ints.
const nullInt = math.MinInt

func marshalInt(encoder *jsontext.Encoder, n int) error {
	if n == nullInt {
		return encoder.WriteToken(jsontext.Null)
	}
	return encoder.WriteToken(jsontext.Int(int64(n)))
}

func intOrNull(n *int) int {
	if n == nil {
		return nullInt
	}
	return *n
}

// sendReply answers with a struct of package wire.
func sendReply[T any](c *gin.Context, status int, reply *T) error {
	body, err := json.Marshal(reply, replyOptions)
	if err != nil {
		return err
	}
	Send(c, status, body)
	return nil
}

// withOffset returns an instant as a station's clock shows it, given that clock's seconds east of UTC.
func withOffset(at rail.Instant, offset int32) wire.LocalTime {
	return at.Time().In(time.FixedZone("", int(offset)))
}

// wireLocalTime is withOffset for a time that is already in its station's zone.
func wireLocalTime(t time.Time) wire.LocalTime {
	_, offset := t.Zone()
	return withOffset(rail.InstantOf(t), int32(offset))
}

func wireFare(amount rail.Money) wire.Fare { return wire.Fare(amount.String()) }

// farePaid returns the fare that a ticket's row records, or "" if it has none. The plan's fare is no
// substitute, because it may have changed since the sale.
func farePaid(hundredths *int64) wire.Fare {
	if hundredths == nil {
		return ""
	}
	return wireFare(rail.Money(*hundredths))
}

func wirePosition(positions *grid.Positions) wire.Position {
	return wire.Position(render.AppendToken(nil, positions))
}

func (s *Server) wireStamp(stamp *grid.Stamp) wire.Stamp {
	return wire.Stamp{AsOf: time.UnixMicro(s.asOf(stamp)).UTC(), Position: wirePosition(&stamp.Positions)}
}

// wireTicket describes a ticket as the lookup's renderer does, which is without its fare or name.
func wireTicket(tt *timetable.Timetable, t *index.Ticket) wire.Ticket {
	id := wire.TicketID(t.ID)
	consist := t.Trip.Consist
	ticket := wire.Ticket{
		Ride:        wireRide(tt, &t.Ride),
		ID:          id,
		IDText:      id.Text(),
		Status:      t.Status.String(),
		TrainStatus: string(t.TrainStatus()),
		FromName:    tt.Stations[t.Ride.FromStation].Name,
		ToName:      tt.Stations[t.Ride.ToStation].Name,
		Coach:       nullInt,
		Seat:        nullInt,
	}
	if t.Seat == rail.NoSeat {
		return ticket
	}
	place := consist.Locate(t.Seat)
	ticket.Class = consist.Classes[place.Class].Name
	if t.Status != rail.Displaced {
		ticket.Coach = intOrNull(place.CoachOrNil())
		ticket.Seat = intOrNull(place.NumberOrNil())
		ticket.Label = consist.Label(t.Seat)
	}
	return ticket
}

func wireRide(tt *timetable.Timetable, ride *timetable.Ride) wire.Ride {
	trip := &tt.Trips[ride.Trip]
	return wire.Ride{
		TripID:      trip.ID,
		Train:       trip.Train,
		Mode:        string(trip.Service.Mode),
		Times:       render.Times(trip),
		ServiceDate: ride.Run.Date().String(),
		From:        tt.Stations[ride.FromStation].ID,
		To:          tt.Stations[ride.ToStation].ID,
		FromStop:    int(ride.From),
		ToStop:      int(ride.To),
		Departs:     withOffset(ride.Departs, ride.DepartsOffset),
		Arrives:     withOffset(ride.Arrives, ride.ArrivesOffset),

		ExpectedDeparts: expectedTime(tt, ride.FromStation, ride.Departs, ride.DepartsLate),
		ExpectedArrives: expectedTime(tt, ride.ToStation, ride.Arrives, ride.ArrivesLate),
	}
}
