package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/gate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

var gateMessages = map[gate.Reason]string{
	gate.Admitted:       "go ahead",
	gate.NoTicket:       "this document has no live ticket",
	gate.Unpaid:         "the ticket is not paid for",
	gate.WrongStation:   "the ticket is for another station",
	gate.TooEarly:       "the gates are not yet open for this train",
	gate.TrainLeft:      "the train has left",
	gate.TrainCancelled: "the train is cancelled",
	gate.AlreadyUsed:    "the ticket has already been through a gate",
	gate.NotEntered:     "the ticket was never checked in",
}

type gateRequest struct {
	passenger
	Station   string `json:"station"`
	Direction string `json:"direction"`
}

// passage is one passenger at one gate.
type passage struct {
	gate.Check
	server    *Server
	reading   *reading
	step      gate.Step
	request   string
	tickets   []index.Ticket
	cancelled map[rail.RunID]bool
	// written is the sources in which this passage has changed a ticket.
	written []rail.Source
}

func (s *Server) gateCheck(c *gin.Context) error {
	var (
		p    parameters
		body gateRequest
	)
	key, keyErr := idempotencyKey(c)
	if err := cmp.Or(keyErr, s.parse(c, &p), readJSON(c, MaxBodyBytes, &body)); err != nil {
		return err
	}
	step, ok := map[string]gate.Step{"entry": gate.Enter, "exit": gate.Exit}[strings.ToLower(strings.TrimSpace(body.Direction))]
	if !ok {
		return badRequest(`direction takes "entry" or "exit"`)
	}
	w, ctx := getWork(), c.Request.Context()
	defer w.release()
	return s.read(ctx, &p, func(r reading) error {
		station, err := r.Station(body.Station)
		if place, ok := errors.AsType[*timetable.PlaceError](err); ok {
			// The text is not repeated: a gate that mixes up its fields would put a document there.
			unknown := problem(http.StatusBadRequest, "unknown_place", "station does not name exactly one station")
			unknown.Candidates = place.Candidates
			return unknown
		}
		// A source that is down does not stop a ticket in another, but a refusal needs them all.
		incomplete := s.find(ctx, &r, w, body.passenger)
		if _, partial := errors.AsType[*grid.UnavailableError](incomplete); incomplete != nil && !partial {
			return incomplete
		}
		pass := passage{
			Check:  gate.Check{Timetable: r.Timetable, Stations: station.Stations, Exit: step == gate.Exit, Now: r.now, EntryWindow: s.settings.Load().EntryWindow},
			server: s, reading: &r, step: step, request: s.requestID(c, key, station.ID), tickets: w.lookup.Tickets,
		}
		if err := pass.findCancelled(ctx, w); err != nil {
			return err
		}
		chosen, reason, err := pass.decide(ctx)
		if err != nil || reason != gate.Admitted && incomplete != nil {
			return cmp.Or(err, incomplete)
		}
		if reason == gate.Admitted && !pass.Exit {
			pass.noteConnections(ctx, chosen)
		}
		b := strconv.AppendBool(append(w.body[:0], `{"admit":`...), reason == gate.Admitted)
		b = append(append(append(append(b, `,"reason":"`...), reason...), `","message":"`...), gateMessages[reason]...)
		switch {
		case chosen >= 0:
			b = append(r.appendTicket(append(b, `","ticket":`...), &pass.tickets[chosen]), '}')
		case body.document().Mistyped():
			b = append(b, `","ticket":null,"hint":"`+mistypedHint+`"`...)
		default:
			b = append(b, `","ticket":null`...)
		}
		if reason == gate.Admitted {
			b = s.appendPosition(ctx, b, r, nil, false, append(pass.written, pass.tickets[chosen].Ride.Source)...)
		}
		w.body = append(b, '}')
		Send(c, http.StatusOK, w.body)
		return nil
	})
}

func (p *passage) findCancelled(ctx context.Context, w *work) error {
	p.cancelled, w.rides = map[rail.RunID]bool{}, w.rides[:0]
	for i := range p.tickets {
		if t := &p.tickets[i]; p.Serves(t) && !p.Used(t) {
			w.rides = append(w.rides, t.Ride)
		}
	}
	if len(w.rides) == 0 {
		return nil
	}
	if err := p.server.count(ctx, p.reading, w, w.rides); err != nil {
		return err
	}
	for i, ride := range w.rides {
		p.cancelled[ride.Run] = w.count.Remaining(i).Cancelled()
	}
	return nil
}

func (p *passage) isCancelled(run rail.RunID) bool { return p.cancelled[run] }

// decide admits only by a write to the ticket's source. Where a source knows better than the grid, it
// judges again with what the source said. It refuses from memory, unless the refusal is NotEntered.
func (p *passage) decide(ctx context.Context) (chosen int, reason gate.Reason, err error) {
	for i := range p.tickets {
		// A retry must find its own admission, and not spend the passenger's next ticket.
		if t := &p.tickets[i]; p.request != "" && p.Serves(t) && p.Used(t) {
			if row, err := p.server.advance(ctx, p.step, t, p.request); err != nil || row.OK {
				return i, gate.Admitted, err
			}
		}
	}
	recalled := false
	// Each round takes a ticket a step further or corrects it. Recalling adds tickets, and so rounds.
	for round := 0; round <= 3*len(p.tickets); round++ {
		chosen, reason = p.Choose(p.tickets, p.isCancelled)
		var route gate.Route
		if reason == gate.Admitted && p.Exit {
			route = p.RouteTo(p.tickets, chosen, p.isCancelled)
		}
		admitted := false
		switch {
		case route != nil:
			err = p.change(ctx, route[0], route[1])
		case reason == gate.Admitted:
			admitted, err = p.take(ctx, p.step, chosen, p.request)
		case reason == gate.NotEntered && !recalled:
			// The source may know of an entry that the grid does not: on this ticket, or on an earlier one.
			recalled = true
			seen := p.tickets[chosen]
			admitted, err = p.take(ctx, p.step, chosen, p.request)
			if err == nil && !admitted {
				err = p.recallEarlier(ctx, seen)
			}
		default:
			return chosen, reason, nil
		}
		if err != nil || admitted {
			return chosen, gate.Admitted, err
		}
	}
	return 0, "", unavailable("the ticket keeps changing; try again")
}

// take tries a step on one of the tickets. Only if it reports false may their indexes have changed.
func (p *passage) take(ctx context.Context, step gate.Step, i int, request string) (bool, error) {
	source := p.tickets[i].Ride.Source
	row, err := p.server.advance(ctx, step, &p.tickets[i], request)
	if err != nil {
		return false, err
	}
	if row.OK {
		p.written = append(p.written, source)
	}
	return p.update(i, row) && row.OK, nil
}

// update replaces a ticket by what its source says. It reports false if that has removed the ticket.
func (p *passage) update(i int, row gate.Advanced) bool {
	t, live := p.reading.current(&p.tickets[i], row)
	if !live {
		p.tickets = slices.Delete(p.tickets, i, i+1)
		return false
	}
	p.tickets[i], p.cancelled[t.Run] = t, row.RunCancelled
	return true
}
