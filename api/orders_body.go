package api

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

type orderLeg struct {
	TripID      string    `json:"trip_id"`
	ServiceDate string    `json:"service_date"`
	From        rail.Stop `json:"from_stop"`
	To          rail.Stop `json:"to_stop"`
	Class       string    `json:"class"`
}

// postedLeg is a leg with whatever else its object held, such as the times and fare of a journey's leg.
type postedLeg struct {
	orderLeg
	Others map[string]jsontext.Value `json:",inline"`
}

// notOfALeg is the fields that ask for something, which a leg cannot give.
var notOfALeg = []string{"legs", "passengers", "id_type", "id_number", "name", "wish", "type", "coach", "seat", "seats"}

// check refuses an extra field that the caller must expect to have an effect. A caller may post a row of
// availability or a journey's leg as it is, so extra fields are ignored when all five of orderLeg are
// there. If one of the five is missing, an extra field is probably a misspelling of it.
func (l *postedLeg) check(at jsontext.Pointer) error {
	whole := l.TripID != "" && l.ServiceDate != "" && l.From != 0 && l.To != 0 && l.Class != ""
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
var rowFields = []string{"train", "from", "to", "departs", "arrives", "remaining", "waitlist", "on_sale_at", "fare"}

type orderPassenger struct {
	Type   string       `json:"id_type"`
	Number string       `json:"id_number"`
	Name   string       `json:"name"`
	Wish   orderdb.Wish `json:"wish"`
}

type orderBody struct {
	Legs       []postedLeg      `json:"legs"`
	Passengers []orderPassenger `json:"passengers"`
	Waitlist   bool             `json:"waitlist"`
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
		if err := body.Legs[i].check(jsontext.Pointer("/legs/" + strconv.Itoa(i))); err != nil {
			return nil, err
		}
		request.Legs[i] = booking.LegRequest(body.Legs[i].orderLeg)
	}
	for i, passenger := range body.Passengers {
		request.Passengers[i] = booking.Passenger(passenger)
	}
	return request, nil
}

// readChange decodes the body of a change to a ticket.
func readChange(c *gin.Context, ticket rail.TicketID) (booking.ChangeRequest, error) {
	var body struct {
		postedLeg
		Wish orderdb.Wish `json:"wish"`
	}
	if err := readJSON(c, MaxBodyBytes, &body); err != nil {
		return booking.ChangeRequest{}, err
	}
	if err := body.check(""); err != nil {
		return booking.ChangeRequest{}, err
	}
	return booking.ChangeRequest{Ticket: ticket, Leg: booking.LegRequest(body.orderLeg), Wish: body.Wish}, nil
}
