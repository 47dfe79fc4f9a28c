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
	buf := getBuffers()
	defer buf.release()
	return s.read(ctx, &p, func(r readView) error {
		document, err := s.documentHash(body.Document)
		if err != nil {
			return err
		}
		buf.lookup.Running = r.running
		if err := buf.lookup.Find(ctx, s.config.Grid, r.Timetable, document, r.now, r.fresh); err != nil {
			return err
		}
		if err := s.checkRunning(ctx, &r, &buf.lookup.Stamp); err != nil {
			return err
		}
		b := s.appendStamp(buf.body[:0], &buf.lookup.Stamp)
		b = append(b, `,"tickets":`...)
		b = r.text.AppendTickets(b, buf.lookup.Tickets)
		if len(buf.lookup.Tickets) == 0 && documentIn(body.Document).Mistyped() {
			b = append(b, `,"hint":"`+mistypedHint+`"`...)
		}
		buf.body = append(b, '}')
		Send(c, http.StatusOK, buf.body)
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
