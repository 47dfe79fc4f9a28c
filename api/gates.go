package api

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/control"
	"github.com/seatgrid/seatgrid/internal/gate"
	"github.com/seatgrid/seatgrid/internal/gate/marks"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

func (s *Server) gateCheck(c *gin.Context) error {
	var body wire.GateCheck
	if err := readJSON(c, MaxBodyBytes, &body); err != nil {
		return err
	}
	return s.checkAtGate(c, &body, nil)
}

// checkAtGate answers a gate. If staff is not nil, they overrule a refusal.
func (s *Server) checkAtGate(c *gin.Context, body *wire.GateCheck, staff *control.Author) error {
	key, err := idempotencyKey(c)
	if err != nil {
		return err
	}
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	direction := wire.Direction(strings.ToLower(strings.TrimSpace(string(body.Direction))))
	if direction != wire.Entry && direction != wire.Exit {
		return badRequest(`direction takes "entry" or "exit"`)
	}
	ctx := c.Request.Context()
	return s.read(ctx, &p, func(r readView) error {
		station, err := r.Station(body.Station)
		if err != nil {
			return unknownStation(err)
		}
		request, err := s.gateRequest(&r, body.Document, s.requestID(c, key, station.ID))
		if err != nil {
			return err
		}
		at := gate.Gate{
			Stations:    station.Stations,
			Exit:        direction == wire.Exit,
			EntryWindow: s.settings.Load().EntryWindow,
		}
		decision, err := s.decideAtGate(ctx, body, request, at)
		if err != nil {
			return gateProblem(err, body.Document)
		}
		var overridden gate.Reason
		if staff != nil && decision.Reason != gate.Admitted {
			// The record comes first, so that no ticket is marked without one.
			if err := s.recordOverride(ctx, *staff, station.ID, direction, &decision); err != nil {
				return err
			}
			if err := s.gates.Override(ctx, request, at, &decision); err != nil {
				return err
			}
			overridden, decision.Reason = decision.Reason, gate.Admitted
		}
		if p.consistent {
			s.gates.ExplainByRefund(ctx, request, at, documentIn(body.Document), &decision)
		}
		return s.sendDecision(c, r, decision, overridden, body.Document)
	})
}

func (s *Server) sendDecision(c *gin.Context, r readView, decision gate.Decision, overridden gate.Reason, who wire.Document) error {
	verdict := wire.Verdict{
		Admit:      decision.Reason == gate.Admitted,
		Reason:     string(decision.Reason),
		Message:    decision.Reason.Message(),
		Overridden: string(overridden),
	}
	if decision.Ticket != nil {
		ticket := wireTicket(r.Timetable, decision.Ticket)
		verdict.Ticket = &ticket
	} else if documentIn(who).Mistyped() {
		verdict.Hint = mistypedHint
	}
	if decision.Refunded != nil {
		refunded := wireTicket(r.Timetable, decision.Refunded)
		verdict.Refunded = &refunded
		verdict.Message = gate.RefundedMessage
	}
	if decision.Provisional {
		verdict.Provisional, verdict.AsOf = true, s.config.Cluster.Clock.TimeOf(decision.AsOf).UTC()
	} else if verdict.Admit {
		verdict.Position = s.writtenPosition(c.Request.Context(), decision.Written...)
	}
	return sendReply(c, http.StatusOK, &verdict)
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
	var who wire.Document
	if err := readJSON(c, MaxBodyBytes, &who); err != nil {
		return err
	}
	ctx := c.Request.Context()
	return s.read(ctx, &p, func(r readView) error {
		request, err := s.gateRequest(&r, who, s.requestID(c, key, ""))
		if err != nil {
			return err
		}
		collected, err := s.gates.Collect(ctx, request, id)
		if err != nil {
			return gateProblem(err, who)
		}
		return s.sendCollected(c, r, &collected)
	})
}

func (s *Server) sendCollected(c *gin.Context, r readView, collected *gate.Collected) error {
	reply := wire.CollectedTicket{
		Ticket:   wireTicket(r.Timetable, &collected.Ticket),
		Name:     collected.Name,
		Position: s.writtenPosition(c.Request.Context(), collected.Ticket.Ride.Source),
	}
	reply.Fare = farePaid(collected.Hundredths)
	if key := collected.RailwayKey; key != nil {
		reply.RailwayDatabase, reply.RailwayPart, reply.RailwayKey = key.Database, key.Part, key.Ticket
	}
	return sendReply(c, http.StatusOK, &reply)
}

func (s *Server) gateRequest(r *readView, who wire.Document, requestID string) (gate.Request, error) {
	document, err := s.documentHash(who)
	return gate.Request{
		Railway: r.Railway, Fresh: r.fresh, Now: r.now, Document: document, ID: requestID,
		Disruptions: s.disruptions, View: r.disruptions,
	}, err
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
	if place, ok := errors.AsType[*places.Error](err); ok {
		unknown.Candidates = place.Candidates
	}
	return unknown
}

// gateProblem gives the errors of package gate their status. It returns others as they are.
func gateProblem(err error, who wire.Document) error {
	if errors.Is(err, gate.ErrTicketChanging) || errors.Is(err, marks.ErrNoQuorum) {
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
	if documentIn(who).Mistyped() {
		notFound.Detail += "; " + mistypedHint
	}
	return notFound
}
