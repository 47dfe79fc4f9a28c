package api

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// maxPassengerText is in bytes, for each of a passenger's fields.
const maxPassengerText = 200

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

// check refuses a field that the caller must expect to have an effect. Beside the five that name a ride and
// class in full, others only describe it. Where one is missing, any other is probably meant in its place.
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

func (p *orderPassenger) document() rail.Document { return passenger{p.Type, p.Number}.document() }

// check tidies the i-th passenger of an order, and refuses one who cannot exist. A resident ID that only
// fails its check digit gets a hint instead: the sales channel has seen the card, and decides.
func (p *orderPassenger) check(i int) error {
	refuse := func(detail string) error { return badRequest(fmt.Sprintf("passengers[%d]%s", i, detail)) }
	p.Type, p.Number, p.Name = strings.TrimSpace(p.Type), strings.TrimSpace(p.Number), strings.TrimSpace(p.Name)
	for _, field := range [...]struct{ name, text string }{{"id_type", p.Type}, {"id_number", p.Number}, {"name", p.Name}} {
		if len(field.text) > maxPassengerText || strings.ContainsFunc(field.text, unicode.IsControl) {
			return refuse(fmt.Sprintf(".%s takes one line, up to the limit of %d bytes", field.name, maxPassengerText))
		}
	}
	if err := tidyWish(&p.Wish); err != nil {
		return refuse("." + err.Error())
	}
	switch document := p.document(); {
	case document.Normal().Number == "":
		return refuse(": give id_number, and id_type unless it is resident")
	case document.Impossible():
		return refuse(".id_number is not a resident ID, which has 17 digits and then a digit or X; for another document, give its id_type")
	case !strings.ContainsFunc(p.Name, unicode.IsLetter):
		return refuse(".name takes the passenger's name, and has no letter in it")
	}
	return nil
}

func tidyWish(wish *orderdb.Wish) error {
	*wish = orderdb.Wish(strings.ToLower(strings.TrimSpace(string(*wish))))
	if *wish != "" && !slices.Contains(seating.Wishes[:], *wish) {
		return badRequest(fmt.Sprintf("wish takes one of %v", seating.Wishes))
	}
	return nil
}

type orderBody struct {
	Legs       []postedLeg      `json:"legs"`
	Passengers []orderPassenger `json:"passengers"`
	Waitlist   bool             `json:"waitlist"`
}

// check refuses a body that no timetable could make right, and tidies the rest.
func (b *orderBody) check() error {
	switch {
	case len(b.Legs) == 0 || len(b.Legs) > booking.MaxLegs:
		return badRequest(fmt.Sprintf("legs takes from 1 ride up to the limit of %d", booking.MaxLegs))
	case len(b.Passengers) == 0 || len(b.Passengers) > seating.MaxParty:
		return badRequest(fmt.Sprintf("passengers takes from 1 person up to the limit of %d", seating.MaxParty))
	case b.Waitlist && len(b.Legs) > 1:
		return badRequest("only an order of one leg can join a waitlist; leave waitlist out, or order the legs one by one")
	}
	for i := range b.Legs {
		if err := b.Legs[i].check(jsontext.Pointer(fmt.Sprintf("/legs/%d", i))); err != nil {
			return err
		}
	}
	for i := range b.Passengers {
		if err := b.Passengers[i].check(i); err != nil {
			return err
		}
	}
	return nil
}
