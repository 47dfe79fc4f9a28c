package api

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/internal/gate"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

type gateCheckBody struct {
	passenger
	Station   string `json:"station"`
	Direction string `json:"direction"`
}

func (s *Server) gateCheck(c *gin.Context) error {
	key, err := idempotencyKey(c)
	if err != nil {
		return err
	}
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	var body gateCheckBody
	if err := readJSON(c, MaxBodyBytes, &body); err != nil {
		return err
	}
	direction := strings.ToLower(strings.TrimSpace(body.Direction))
	if direction != "entry" && direction != "exit" {
		return badRequest(`direction takes "entry" or "exit"`)
	}
	ctx := c.Request.Context()
	return s.read(ctx, &p, func(r reading) error {
		station, err := r.Station(body.Station)
		if err != nil {
			return unknownStation(err)
		}
		request, err := s.gateRequest(&r, body.passenger, s.requestID(c, key, station.ID))
		if err != nil {
			return err
		}
		decision, err := s.gates.Check(ctx, request, gate.Gate{
			Stations:    station.Stations,
			Exit:        direction == "exit",
			EntryWindow: s.settings.Load().EntryWindow,
		})
		if err != nil {
			return gateProblem(err, body.passenger)
		}
		s.sendDecision(c, r, decision, body.passenger)
		return nil
	})
}

func (s *Server) sendDecision(c *gin.Context, r reading, decision gate.Decision, who passenger) {
	admit := decision.Reason == gate.Admitted
	b := strconv.AppendBool([]byte(`{"admit":`), admit)
	b = fmt.Appendf(b, `,"reason":%q,"message":%q,"ticket":`, decision.Reason, decision.Reason.Message())
	switch {
	case decision.Ticket != nil:
		b = append(r.appendTicket(b, decision.Ticket), '}')
	case who.document().Mistyped():
		b = append(b, `null,"hint":"`+mistypedHint+`"`...)
	default:
		b = append(b, `null`...)
	}
	if admit {
		b = s.appendPosition(c.Request.Context(), b, r, nil, false, decision.Written...)
	}
	Send(c, http.StatusOK, append(b, '}'))
}

func (s *Server) collect(c *gin.Context) error {
	id, err := ticketID(c)
	if err != nil {
		return err
	}
	key, err := idempotencyKey(c)
	if err != nil {
		return err
	}
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	var who passenger
	if err := readJSON(c, MaxBodyBytes, &who); err != nil {
		return err
	}
	ctx := c.Request.Context()
	return s.read(ctx, &p, func(r reading) error {
		request, err := s.gateRequest(&r, who, s.requestID(c, key, ""))
		if err != nil {
			return err
		}
		collected, err := s.gates.Collect(ctx, request, id)
		if err != nil {
			return gateProblem(err, who)
		}
		s.sendCollected(c, r, &collected)
		return nil
	})
}

func (s *Server) sendCollected(c *gin.Context, r reading, collected *gate.Collected) {
	b := appendFarePaid(r.appendTicket(nil, &collected.Ticket), collected.Hundredths)
	b = append(append(b, `,"name":`...), mustJSON(collected.Name)...)
	b = s.appendPosition(c.Request.Context(), b, r, nil, false, collected.Ticket.Ride.Source)
	Send(c, http.StatusOK, append(b, '}'))
}

func (s *Server) gateRequest(r *reading, who passenger, requestID string) (gate.Request, error) {
	document, err := s.documentHash(who)
	return gate.Request{Railway: r.Railway, Fresh: r.fresh, Now: r.now, Document: document, ID: requestID}, err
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

// unknownStation does not repeat the text, as other errors about places do: a gate that mixes up
// its fields would put a document there.
func unknownStation(err error) *Problem {
	unknown := problem(http.StatusBadRequest, "unknown_place", "station does not name exactly one station")
	if place, ok := errors.AsType[*timetable.PlaceError](err); ok {
		unknown.Candidates = place.Candidates
	}
	return unknown
}

// gateProblem gives the errors of package gate their status. It returns others as they are.
func gateProblem(err error, who passenger) error {
	if errors.Is(err, gate.ErrTicketChanging) {
		return unavailable(err.Error())
	}
	refused, ok := errors.AsType[*gate.Refusal](err)
	if !ok {
		return err
	}
	if refused.Reason != gate.NoTicket {
		return problem(http.StatusConflict, string(refused.Reason), refused.Message)
	}
	notFound := problem(http.StatusNotFound, string(refused.Reason), refused.Message)
	if who.document().Mistyped() {
		notFound.Detail += "; " + mistypedHint
	}
	return notFound
}
