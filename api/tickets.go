package api

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	mistypedHint = "this resident ID fails its check digit, so it is probably mistyped"
	// MaxIdempotencyKey is in bytes.
	MaxIdempotencyKey = 200
)

// passenger is how a request names a document.
type passenger struct {
	Type   string `json:"id_type"`
	Number string `json:"id_number"`
}

// document takes a resident ID unless the request says otherwise.
func (p passenger) document() rail.Document {
	return rail.Document{Type: cmp.Or(strings.TrimSpace(p.Type), rail.Resident), Number: p.Number}
}

// documentHash returns the hash under which the index keeps a passenger's tickets.
func (s *Server) documentHash(p passenger) (rail.DocumentHash, error) {
	hash := s.documentKey.Hash(p.document())
	if hash == (rail.DocumentHash{}) {
		return hash, badRequest("give id_number, and id_type unless it is resident")
	}
	return hash, nil
}

// appendTicket leaves the ticket open for more fields.
func (e *edition) appendTicket(b []byte, t *index.Ticket) []byte {
	consist := &e.consists[e.trips[t.Ride.Trip].consist]
	place := consist.Locate(t.Seat)
	b = appendTicketID(e.appendRide(b, &t.Ride), "id", t.ID)
	b = append(append(b, `,"status":"`...), t.Status.String()...)
	b = append(append(b, `","from_name":"`...), e.stations[t.Ride.FromStation].name...)
	b = append(append(b, `","to_name":"`...), e.stations[t.Ride.ToStation].name...)
	b = append(append(b, `","class":"`...), consist.names[place.Class]...)
	b = appendInt(append(b, `","coach":`...), place.Coach)
	b = appendInt(append(b, `,"seat":`...), place.Number)
	return append(append(append(b, `,"label":"`...), consist.labels()[t.Seat]...), '"')
}

// appendTicketID adds a field with the id as a number, and one ending in _text with the id as text,
// because JavaScript rounds numbers above 2^53.
func appendTicketID(b []byte, field string, id rail.TicketID) []byte {
	b = append(append(append(b, `,"`...), field...), `":`...)
	start := len(b)
	b = strconv.AppendInt(b, int64(id), 10)
	digits := b[start:]
	b = append(append(append(b, `,"`...), field...), `_text":"`...)
	return append(append(b, digits...), '"')
}

// appendFarePaid adds the fare that a ticket's row records, if any. The plan's fare is no substitute,
// because it may have changed since the sale.
func appendFarePaid(b []byte, hundredths *int64) []byte {
	if hundredths == nil {
		return b
	}
	return rail.Money(*hundredths).Append(append(b, `,"fare":`...))
}

func (s *Server) lookup(c *gin.Context) error {
	var (
		p parameters
		// A sales channel may send the passenger as it did in the order.
		body orderPassenger
	)
	if err := cmp.Or(s.parse(c, &p), readJSON(c, MaxBodyBytes, &body)); err != nil {
		return err
	}
	who := passenger{body.Type, body.Number}
	w, ctx := getWork(), c.Request.Context()
	defer w.release()
	return s.read(ctx, &p, func(r reading) error {
		document, err := s.documentHash(who)
		if err != nil {
			return err
		}
		if err := w.lookup.Find(ctx, s.config.Grid, r.Timetable, document, r.now, r.fresh); err != nil {
			return err
		}
		b := append(s.appendStamp(w.body[:0], &w.lookup.Stamp), `,"tickets":[`...)
		for i := range w.lookup.Tickets {
			b = append(r.appendTicket(appendComma(b), &w.lookup.Tickets[i]), '}')
		}
		if b = append(b, ']'); len(w.lookup.Tickets) == 0 && who.document().Mistyped() {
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
