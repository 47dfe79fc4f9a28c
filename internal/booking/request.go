package booking

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// maxLegs is the most rides that one order may have.
	maxLegs = 3
	// maxPassengerText is in bytes, for each of a passenger's fields.
	maxPassengerText = 200
)

// OrderRequest asks for a seat for every passenger on every leg, all or none.
type OrderRequest struct {
	Legs       []LegRequest
	Passengers []Passenger
	// Waitlist lets the order wait for seats if too few are left.
	Waitlist bool
}

// LegRequest names a ride and a class as the caller wrote them.
type LegRequest struct {
	TripID      string
	ServiceDate string
	From, To    rail.Stop
	Class       string
}

// Passenger is one person of an order, as the caller wrote them.
type Passenger struct {
	// Type and Number are those of an identity document.
	Type, Number string
	Name         string
	Wish         orderdb.Wish
}

// Document returns the passenger's document, which is a resident ID unless Type says otherwise.
func (p *Passenger) Document() rail.Document {
	return rail.Document{Type: cmp.Or(strings.TrimSpace(p.Type), rail.Resident), Number: p.Number}
}

// validate refuses a request that no timetable could make right, and tidies its passengers in place.
func (r *OrderRequest) validate() error {
	switch {
	case len(r.Legs) == 0 || len(r.Legs) > maxLegs:
		return invalidf("legs takes from 1 ride up to the limit of %d", maxLegs)
	case len(r.Passengers) == 0 || len(r.Passengers) > seating.MaxParty:
		return invalidf("passengers takes from 1 person up to the limit of %d", seating.MaxParty)
	case r.Waitlist && len(r.Legs) > 1:
		return invalidf("only an order of one leg can join a waitlist; leave waitlist out, or order the legs one by one")
	}
	for i := range r.Passengers {
		if err := r.Passengers[i].validate(i); err != nil {
			return err
		}
	}
	return nil
}

// validate tidies the i-th passenger of an order, and refuses one who cannot exist. It accepts a
// resident ID that only fails its check digit, because the sales channel has seen the card.
func (p *Passenger) validate(i int) error {
	p.Type = strings.TrimSpace(p.Type)
	p.Number = strings.TrimSpace(p.Number)
	p.Name = strings.TrimSpace(p.Name)
	for _, field := range [...]struct{ name, text string }{{"id_type", p.Type}, {"id_number", p.Number}, {"name", p.Name}} {
		if len(field.text) > maxPassengerText || strings.ContainsFunc(field.text, unicode.IsControl) {
			return invalidf("passengers[%d].%s takes one line, up to the limit of %d bytes", i, field.name, maxPassengerText)
		}
	}
	wish, err := parseWish(p.Wish)
	if err != nil {
		return invalidf("passengers[%d].%v", i, err)
	}
	p.Wish = wish

	document := p.Document()
	switch {
	case document.Normal().Number == "":
		return invalidf("passengers[%d]: give id_number, and id_type unless it is resident", i)
	case document.Impossible():
		return invalidf("passengers[%d].id_number is not a resident ID, which has 17 digits and then a digit or X; "+
			"for another document, give its id_type", i)
	case !strings.ContainsFunc(p.Name, unicode.IsLetter):
		return invalidf("passengers[%d].name takes the passenger's name, and has no letter in it", i)
	}
	return nil
}

// parseWish accepts one of seating.Wishes in any case, or no wish.
func parseWish(typed orderdb.Wish) (orderdb.Wish, error) {
	wish := orderdb.Wish(strings.ToLower(strings.TrimSpace(string(typed))))
	if wish != "" && !slices.Contains(seating.Wishes[:], wish) {
		return "", invalidf("wish takes one of %v", seating.Wishes)
	}
	return wish, nil
}

// hashDocuments hashes each passenger's document, and refuses a party that has one document twice.
func (r *OrderRequest) hashDocuments(key *rail.DocumentKey) (orderdb.Documents, error) {
	var documents orderdb.Documents
	for i := range r.Passengers {
		hash := key.Hash(r.Passengers[i].Document())
		for j := range i {
			if documents.At(j) == hash {
				return nil, invalidf("passengers[%d] has the same document as passengers[%d]", i, j)
			}
		}
		documents = append(documents, hash[:]...)
	}
	return documents, nil
}

// fingerprint is equal for two requests that ask for the same thing, however they spell it. It tells a
// retry from a reused idempotency key. Fingerprints are stored with orders, so the encoding must not change.
func (r *OrderRequest) fingerprint(documents orderdb.Documents, replaces *orderdb.OwnedTicket) int64 {
	text := make([]byte, 0, 256)
	addField := func(field string) {
		text = binary.AppendUvarint(text, uint64(len(field)))
		text = append(text, field...)
	}
	for _, leg := range r.Legs {
		day, _ := rail.ParseDate(leg.ServiceDate) // the precheck refuses a bad date
		text = append(text, 'L', byte(leg.From), byte(leg.To))
		text = binary.AppendVarint(text, int64(day))
		addField(leg.TripID)
		addField(strings.ToLower(strings.TrimSpace(leg.Class)))
	}
	for i, passenger := range r.Passengers {
		hash := documents.At(i)
		text = append(text, 'P')
		text = append(text, hash[:]...)
		addField(passenger.Name)
		addField(string(passenger.Wish))
	}
	if r.Waitlist {
		text = append(text, 'W')
	}
	if replaces != nil {
		text = append(text, 'R')
		text = binary.AppendVarint(text, int64(replaces.ID))
	}
	sum := sha256.Sum256(text)
	return int64(binary.LittleEndian.Uint64(sum[:]))
}
