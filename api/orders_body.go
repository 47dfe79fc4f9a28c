package api

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// postedLeg is a leg with whatever else its object held, such as the times and fare of a journey's leg.
type postedLeg struct {
	wire.OrderLeg
	Others map[string]jsontext.Value `json:",inline"`
}

// notOfALeg is the fields that ask for something, which a leg cannot give.
var notOfALeg = []string{"legs", "passengers", "id_type", "id_number", "name", "wish", "type", "coach", "seat", "seats"}

// check refuses an extra field that the caller must expect to have an effect. A caller may post a row of
// availability or a journey's leg as it is, so extra fields are ignored when all five of an OrderLeg are
// there. If one of the five is missing, an extra field is probably a misspelling of it.
func (l *postedLeg) check(at jsontext.Pointer) error {
	whole := l.TripID != "" && l.ServiceDate != "" && l.FromStop != 0 && l.ToStop != 0 && l.Class != ""
	for _, name := range slices.Sorted(maps.Keys(l.Others)) {
		// A journey's leg has a waitlist too, but as a list of classes.
		asksToWait := name == "waitlist" && l.Others[name].Kind() == 't'
		describes := whole || l.TripID != "" && slices.Contains(rowFields, name)
		if !describes || asksToWait || slices.Contains(notOfALeg, strings.ToLower(name)) {
			return unknownField(at.AppendToken(name))
		}
	}
	return nil
}

// rowFields is what a row of availability has beside the fields of a leg.
var rowFields = []string{"train", "mode", "times", "from", "to", "departs", "arrives", "remaining", "waitlist", "on_sale_at", "fare"}

// request checks the leg, which stands at a place in its body, and returns it as package booking takes it.
func (l *postedLeg) request(at jsontext.Pointer) (booking.LegRequest, error) {
	from, err := postedStop(l.FromStop, at.AppendToken("from_stop"))
	if err != nil {
		return booking.LegRequest{}, err
	}
	to, err := postedStop(l.ToStop, at.AppendToken("to_stop"))
	if err != nil {
		return booking.LegRequest{}, err
	}
	return booking.LegRequest{TripID: l.TripID, ServiceDate: l.ServiceDate, From: from, To: to, Class: l.Class}, l.check(at)
}

// postedStop refuses a number that does not fit a rail.Stop. Zero stands for a stop that was left out.
func postedStop(number int, at jsontext.Pointer) (rail.Stop, error) {
	if number < 0 || number > rail.MaxStops {
		return 0, badRequest(fmt.Sprintf("%s is out of range; it takes a whole number from 1 to %d", fieldPath(at), rail.MaxStops))
	}
	return rail.Stop(number), nil
}

// orderBody is a wire.NewOrder whose legs keep their extra fields.
type orderBody struct {
	wire.NewOrder
	Legs []postedLeg `json:"legs"`
}

// readOrder decodes the body of a new order.
func readOrder(c *gin.Context) (*booking.OrderRequest, error) {
	var body orderBody
	if err := readJSON(c, MaxBodyBytes, &body); err != nil {
		return nil, err
	}
	request := &booking.OrderRequest{
		Legs:       make([]booking.LegRequest, len(body.Legs)),
		Passengers: make([]booking.Passenger, len(body.Passengers)),
		Waitlist:   body.Waitlist,
	}
	for i := range body.Legs {
		leg, err := body.Legs[i].request(jsontext.Pointer("/legs/" + strconv.Itoa(i)))
		if err != nil {
			return nil, err
		}
		request.Legs[i] = leg
	}
	for i, p := range body.Passengers {
		request.Passengers[i] = booking.Passenger{Type: p.Type, Number: p.Number, Name: p.Name, Wish: orderdb.Wish(p.Wish)}
	}
	return request, nil
}

// readChange decodes the body of a change to a ticket.
func readChange(c *gin.Context, ticket rail.TicketID) (booking.ChangeRequest, error) {
	var body struct {
		wire.Change
		Others map[string]jsontext.Value `json:",inline"`
	}
	if err := readJSON(c, MaxBodyBytes, &body); err != nil {
		return booking.ChangeRequest{}, err
	}
	posted := postedLeg{OrderLeg: body.OrderLeg, Others: body.Others}
	leg, err := posted.request("")
	if err != nil {
		return booking.ChangeRequest{}, err
	}
	return booking.ChangeRequest{Ticket: ticket, Leg: leg, Wish: orderdb.Wish(body.Wish)}, nil
}
