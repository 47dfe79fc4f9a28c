package api

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	mistypedHint = "this resident ID fails its check digit, so it is probably mistyped"
	// MaxIdempotencyKey is in bytes.
	MaxIdempotencyKey = 200
)

// documentIn returns the document that a request names. It is a resident ID unless the request says otherwise.
func documentIn(d wire.Document) rail.Document {
	return rail.Document{Type: cmp.Or(strings.TrimSpace(d.Type), rail.Resident), Number: d.Number}
}

// documentHash returns the hash under which the index keeps a passenger's tickets.
func (s *Server) documentHash(d wire.Document) (rail.DocumentHash, error) {
	hash := s.documentKey.Hash(documentIn(d))
	if hash == (rail.DocumentHash{}) {
		return hash, badRequest("give id_number, and id_type unless it is resident")
	}
	return hash, nil
}

// appendTickets adds a lookup's "tickets" field.
func (e *edition) appendTickets(b []byte, tickets []index.Ticket) []byte {
	b = append(b, `,"tickets":[`...)
	for i := range tickets {
		b = e.appendTicket(appendComma(b), &tickets[i])
	}
	return append(b, ']')
}

// appendTicket writes what wireTicket describes.
func (e *edition) appendTicket(b []byte, t *index.Ticket) []byte {
	consist := &e.consists[e.trips[t.Ride.Trip].consist]
	place := consist.Locate(t.Seat)
	b = e.appendRide(b, &t.Ride)
	b = strconv.AppendInt(append(b, `,"id":`...), int64(t.ID), 10)
	b = strconv.AppendInt(append(b, `,"id_text":"`...), int64(t.ID), 10)
	b = append(append(b, `","status":"`...), t.Status.String()...)
	b = append(append(b, `","from_name":"`...), e.stations[t.Ride.FromStation].name...)
	b = append(append(b, `","to_name":"`...), e.stations[t.Ride.ToStation].name...)
	b = append(append(b, `","class":"`...), consist.names[place.Class]...)
	b = appendInt(append(b, `","coach":`...), place.Coach)
	b = appendInt(append(b, `,"seat":`...), place.Number)
	b = append(append(b, `,"label":"`...), consist.labels()[t.Seat]...)
	return append(b, `"}`...)
}

func (s *Server) lookup(c *gin.Context) error {
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	// A sales channel may send the whole passenger, as it did in the order.
	var body wire.Passenger
	if err := readJSON(c, MaxBodyBytes, &body); err != nil {
		return err
	}
	ctx := c.Request.Context()
	w := getWork()
	defer w.release()
	return s.read(ctx, &p, func(r reading) error {
		document, err := s.documentHash(body.Document)
		if err != nil {
			return err
		}
		if err := w.lookup.Find(ctx, s.config.Grid, r.Timetable, document, r.now, r.fresh); err != nil {
			return err
		}
		b := s.appendStamp(w.body[:0], &w.lookup.Stamp)
		b = r.appendTickets(b, w.lookup.Tickets)
		if len(w.lookup.Tickets) == 0 && documentIn(body.Document).Mistyped() {
			b = append(b, `,"hint":"`+mistypedHint+`"`...)
		}
		w.body = append(b, '}')
		Send(c, http.StatusOK, w.body)
		return nil
	})
}

func ticketID(c *gin.Context) (rail.TicketID, error) {
	id, err := strconv.ParseInt(c.Param("id"), 10, 64)
	if err != nil {
		return 0, badRequest("a ticket's id is a whole number")
	}
	return rail.TicketID(id), nil
}

func idempotencyKey(c *gin.Context) (string, error) {
	key := c.GetHeader("Idempotency-Key")
	if len(key) > MaxIdempotencyKey || !utf8.ValidString(key) {
		return "", badRequest(fmt.Sprintf("Idempotency-Key takes text up to the limit of %d bytes", MaxIdempotencyKey))
	}
	return key, nil
}

// passenger is how an order names a document.
type passenger wire.Document

func (p passenger) document() rail.Document { return documentIn(wire.Document(p)) }
