package api

import (
	"context"
	"encoding/hex"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// positionPatience bounds what a reply adds to a write that is already durable.
const positionPatience = 2 * time.Second

type orderReply struct {
	*orderdb.Order
	status int
	hint   string
	// wrote says that the caller has just changed the tickets.
	wrote bool
}

func (s *Server) sendOrder(c *gin.Context, o orderReply) error {
	w, ctx := getWork(), c.Request.Context()
	defer w.release()
	b := hex.AppendEncode(append(w.body[:0], `{"id":"`...), o.ID[:])
	b = append(append(b, `","status":"`...), o.Status...)
	b = appendMoment(append(b, `","created_at":`...), o.CreatedAt)
	if o.Status == orderdb.OrderQueued {
		b = appendInt(append(b, `,"place":`...), o.Place)
	}
	if o.ExpiresAt != nil {
		b = appendMoment(append(b, `,"expires_at":`...), *o.ExpiresAt)
	}
	if o.Reason != "" {
		b = append(append(append(b, `,"reason":"`...), o.Reason...), '"')
	}
	if o.hint != "" {
		b = append(append(b, `,"hint":`...), mustJSON(o.hint)...)
	}
	if b = append(appendReplaces(b, o.Order), `,"tickets":[`...); len(o.Tickets) == 0 {
		b = append(b, ']')
	} else {
		r, err := s.readingFor(ctx, o.Tickets)
		if err != nil {
			return err
		}
		total, priced := rail.Money(0), true
		for i := range o.Tickets {
			t := &o.Tickets[i]
			b = append(appendInt(append(r.appendSold(appendComma(b), t), `,"passenger":`...), t.Passenger), '}')
			if priced = priced && t.Hundredths != nil; priced {
				total += rail.Money(*t.Hundredths)
			}
		}
		if b = append(b, ']'); priced {
			b = total.Append(append(b, `,"total":`...))
			b = append(append(b, `,"currency":`...), mustJSON(r.Currency)...)
		}
		b = s.appendPosition(ctx, b, r, o.Tickets, o.wrote)
	}
	w.body = append(b, '}')
	Send(c, o.status, w.body)
	return nil
}

// sendTicket answers a refund, or with its order a change.
func (s *Server) sendTicket(c *gin.Context, t *orderdb.SoldTicket, change *orderdb.Order) error {
	ctx, tickets := c.Request.Context(), []orderdb.SoldTicket{*t}
	r, err := s.readingFor(ctx, tickets)
	if err != nil {
		return err
	}
	b := r.appendSold(nil, t)
	var others []rail.Source
	if change != nil {
		b, others = appendReplaces(append(b, `,"order_id":"`+change.ID.String()+`"`...), change), append(others, change.ID.Source())
	}
	Send(c, http.StatusOK, append(s.appendPosition(ctx, b, r, tickets, true, others...), '}'))
	return nil
}

func appendMoment(b []byte, t time.Time) []byte {
	return t.UTC().AppendFormat(b, `"2006-01-02T15:04:05.000Z"`)
}

func appendReplaces(b []byte, o *orderdb.Order) []byte {
	if o.Replaces == nil {
		return b
	}
	return appendTicketID(b, "replaces", *o.Replaces)
}

// readingFor returns a timetable that is no older than the tickets.
func (s *Server) readingFor(ctx context.Context, tickets []orderdb.SoldTicket) (reading, error) {
	if e := s.edition.Load(); e == nil || slices.ContainsFunc(tickets, func(t orderdb.SoldTicket) bool { return t.Version > e.Edition.Version }) {
		ctx, cancel := context.WithTimeout(ctx, editionPatience)
		defer cancel()
		if err := s.config.Refresh(ctx); err != nil {
			return reading{}, err
		}
	}
	return s.reading(&parameters{maxStaleness: defaultMaxStaleness})
}

// appendSold leaves the ticket open for more fields. Of a run that the timetable has dropped, it
// gives what the row says.
func (e *edition) appendSold(b []byte, t *orderdb.SoldTicket) []byte {
	if resolved, ok := index.Resolve(e.Timetable, t.Ticket()); ok {
		b = e.appendTicket(b, &resolved)
	} else {
		row := mustJSON(struct {
			Status string `json:"status"`
			orderLeg
			Coach int `json:"coach"`
			Seat  int `json:"seat"`
		}{t.Status, orderLeg{t.TripID, t.Run.Date().String(), t.From, t.To, t.Class}, t.Coach, t.Seat})
		b = appendTicketID(append(b, row[:len(row)-1]...), "id", t.ID)
	}
	return appendFarePaid(b, t.Hundredths)
}

// appendPosition adds the position from which reads show the tickets, and other sources' latest. With
// await it also gives the grid time to get there, so that a freed seat is not refused to the next order.
func (s *Server) appendPosition(ctx context.Context, b []byte, r reading, tickets []orderdb.SoldTicket, await bool, sources ...rail.Source) []byte {
	ctx, cancel := context.WithTimeout(ctx, positionPatience)
	defer cancel()
	w := getWork()
	defer w.release()
	w.rides = w.rides[:0]
	for i := range tickets {
		if ride, ok := r.Ticketed(tickets[i].Ticket()); ok {
			w.rides, sources = append(w.rides, ride), append(sources, ride.Source)
		}
	}
	var positions grid.Positions
	slices.Sort(sources)
	for _, source := range slices.Compact(sources) {
		var err error
		if positions[source], err = s.latest(ctx, source); err != nil {
			return b
		}
	}
	if len(sources) == 0 {
		return b
	}
	if r.fresh.After = positions[:len(s.barriers)]; await {
		_ = s.count(ctx, &r, w, w.rides) // the position is good all the same
	}
	return append(appendToken(append(b, `,"position":"`...), &positions), '"')
}
