package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/gate"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	mistypedHint = "this resident ID fails its check digit, so it is probably mistyped"
	// MaxIdempotencyKey is in bytes.
	MaxIdempotencyKey = 200
	// ticketTimeout bounds a gate's or a pickup's wait for a source.
	ticketTimeout = 5 * time.Second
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

// find looks a passenger up into w.lookup.
func (s *Server) find(ctx context.Context, r *reading, w *work, p passenger) error {
	hash := s.documentKey.Hash(p.document())
	if hash == (rail.DocumentHash{}) {
		w.lookup.Tickets = nil
		return badRequest("give id_number, and id_type unless it is resident")
	}
	return w.lookup.Find(ctx, s.config.Grid, r.Timetable, hash, r.now, r.fresh)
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
		if err := s.find(ctx, &r, w, who); err != nil {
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

// requestID returns what a ticket remembers of the request that took it a step further, or "" without
// an idempotency key. Machines number their requests independently, so a request repeats another only if
// it has the same idempotency key, API key and station. A pickup names no station.
func (s *Server) requestID(c *gin.Context, idempotencyKey, stationID string) string {
	if idempotencyKey == "" {
		return ""
	}
	caller, _ := s.caller(c)
	digest := sha256.Sum256(fmt.Appendf(nil, "%x %q %q", caller.Hash, stationID, idempotencyKey))
	return hex.EncodeToString(digest[:16])
}

// advance takes a ticket a step further in its source, which alone can say that it happens once.
func (s *Server) advance(ctx context.Context, step gate.Step, t *index.Ticket, request string) (gate.Advanced, error) {
	ctx, cancel := context.WithTimeout(ctx, ticketTimeout)
	defer cancel()
	return gate.TicketsIn(s.config.Cluster.Sources[t.Ride.Source]).Advance(ctx, step, t.Ticket, &s.documentKey, request)
}

func (s *Server) collect(c *gin.Context) error {
	var (
		p   parameters
		who passenger
	)
	id, idErr := ticketID(c)
	key, keyErr := idempotencyKey(c)
	if err := cmp.Or(idErr, keyErr, s.parse(c, &p), readJSON(c, MaxBodyBytes, &who)); err != nil {
		return err
	}
	w, ctx := getWork(), c.Request.Context()
	defer w.release()
	notFound := problem(http.StatusNotFound, string(gate.NoTicket), "this document has no live ticket with that id")
	return s.read(ctx, &p, func(r reading) error {
		err := s.find(ctx, &r, w, who)
		i := slices.IndexFunc(w.lookup.Tickets, func(t index.Ticket) bool { return t.ID == id })
		switch {
		case i < 0 && err != nil:
			return err
		case i < 0 && who.document().Mistyped():
			notFound.Detail += "; " + mistypedHint
			return notFound
		case i < 0:
			return notFound
		}
		seen := &w.lookup.Tickets[i]
		row, err := s.advance(ctx, gate.Collect, seen, s.requestID(c, key, ""))
		if err != nil {
			return err
		}
		t, live := r.current(seen, row)
		switch {
		case !live:
			return notFound
		case row.OK:
		case row.RunCancelled:
			return problem(http.StatusConflict, string(gate.TrainCancelled), "the train is cancelled")
		case t.Status == rail.Held:
			return problem(http.StatusConflict, string(gate.Unpaid), "the ticket is not paid for")
		case t.Status == rail.Paid:
			return unavailable("the ticket has just been changed; try again")
		default:
			return problem(http.StatusConflict, string(gate.AlreadyUsed), "the ticket is already "+t.Status.String())
		}
		b := appendFarePaid(r.appendTicket(w.body[:0], &t), row.Hundredths)
		b = append(append(b, `,"name":`...), mustJSON(row.Name)...)
		w.body = append(s.appendPosition(ctx, b, r, nil, false, t.Ride.Source), '}')
		Send(c, http.StatusOK, w.body)
		return nil
	})
}

// current returns a ticket as its source has it, if it is still live and the same passenger's.
func (e *edition) current(seen *index.Ticket, row gate.Advanced) (index.Ticket, bool) {
	if !row.Found || !row.Ticket.Status.Live() || row.Ticket.Document != seen.Document {
		return index.Ticket{}, false
	}
	return index.Resolve(e.Timetable, row.Ticket)
}
