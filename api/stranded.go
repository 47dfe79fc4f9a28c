package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	defaultRebookingHours = 24
	maxRebookingHours     = 7 * 24
)

// strandedRoutes deal with all the tickets of one run.
func (s *Server) strandedRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/v1/manifests/*run", handle: s.manifest, roles: controlRole, live: true},
		{method: http.MethodPost, path: "/v1/refunds/*run", handle: s.refundAll, roles: controlRole, live: true},
		{method: http.MethodPost, path: "/v1/rebookings/*run", handle: s.rebookAll, roles: controlRole, live: true},
	}
}

// consistentRead is how these calls read, since each acts on what has just been committed.
var consistentRead = parameters{maxStaleness: defaultMaxStaleness, consistent: true}

// soldRun finds the run that the rest of a call's path names, even if it is over or no longer on sale.
func (s *Server) soldRun(c *gin.Context) (run rail.RunID, trip *timetable.Trip, err error) {
	tripID, serviceDate, err := runPath(c)
	if err != nil {
		return 0, nil, err
	}
	return s.findSoldRun(c.Request.Context(), tripID, serviceDate)
}

func (s *Server) findSoldRun(ctx context.Context, tripID, serviceDate string) (run rail.RunID, trip *timetable.Trip, err error) {
	err = s.read(ctx, &consistentRead, func(r readView) (err error) {
		day, _ := rail.ParseDate(serviceDate)
		var found bool
		if run, trip, found = r.FindRun(tripID, day); !found {
			run, trip, err = r.findRun(tripID, serviceDate) // for its explanation
		}
		return err
	})
	return run, trip, err
}

func (s *Server) manifest(c *gin.Context) error {
	run, trip, err := s.soldRun(c)
	if err != nil {
		return err
	}
	ctx := c.Request.Context()
	passengers, version, err := s.config.Booking.Manifest(ctx, run, trip.Source)
	if err != nil {
		return err
	}
	r, err := s.readViewFor(ctx, []orderdb.SoldTicket{{Version: version}})
	if err != nil {
		return err
	}
	if r.Edition.Version != version {
		return unavailable("the timetable is changing; try again")
	}
	reply := wire.Manifest{TripID: trip.ID, Train: trip.Train, ServiceDate: run.Date().String(), Tickets: []wire.ManifestTicket{}}
	for i := range passengers {
		reply.Tickets = append(reply.Tickets, r.manifestTicket(run, &passengers[i]))
	}
	return sendReply(c, http.StatusOK, &reply)
}

func (r *readView) manifestTicket(run rail.RunID, p *orderdb.Passenger) wire.ManifestTicket {
	id := wire.TicketID(p.ID)
	ticket := wire.Ticket{ID: id, IDText: id.Text(), Status: p.Status, Ride: wire.Ride{FromStop: int(p.From), ToStop: int(p.To)}}
	if resolved, ok := index.Resolve(r.Timetable, p.Ticket(run)); ok {
		resolved.Adjust(r.running.Of(run))
		ticket = wireTicket(r.Timetable, &resolved)
	}
	ticket.Class = cmp.Or(ticket.Class, p.Class)
	ticket.Fare = farePaid(p.Hundredths)
	return wire.ManifestTicket{
		Ticket: ticket, Party: wire.TicketID(p.Party).Text(), Stranded: string(p.Stranded),
		Name: p.Name, IDNumberEnd: p.DocumentEnd, Database: p.Database, Key: p.Key,
	}
}

func (s *Server) refundAll(c *gin.Context) error {
	var request wire.RefundAllRequest
	if err := readJSON(c, MaxBodyBytes, &request); err != nil {
		return err
	}
	return s.streamOutcomes(c, request.All, s.config.Booking.RefundAll)
}

func (s *Server) rebookAll(c *gin.Context) error {
	var request wire.RebookAllRequest
	if err := readJSON(c, MaxBodyBytes, &request); err != nil {
		return err
	}
	hours := cmp.Or(request.WithinHours, defaultRebookingHours)
	if hours < 1 || hours > maxRebookingHours {
		return badRequest("within_hours takes from 1 up to the limit of 168")
	}
	return s.streamOutcomes(c, request.All, func(ctx context.Context, tickets booking.RunTickets) ([]booking.Outcome, error) {
		read := func(ctx context.Context, check func(booking.View) error) error {
			frontend := orderFrontend{server: s, parameters: consistentRead}
			return frontend.Read(ctx, check)
		}
		return s.config.Booking.RebookAll(ctx, booking.Rebooking{RunTickets: tickets, Within: time.Duration(hours) * time.Hour, Read: read})
	})
}

// streamOutcomes refunds or rebooks a run's tickets, and answers in JSON Lines: progress, and at last the report or the problem.
func (s *Server) streamOutcomes(c *gin.Context, all bool, act func(context.Context, booking.RunTickets) ([]booking.Outcome, error)) error {
	run, trip, err := s.soldRun(c)
	if err != nil {
		return err
	}
	send, err := startLines[wire.RunTicketsLine](c)
	if err != nil {
		return err
	}
	ctx := c.Request.Context()
	progress := func(done, total int) { send(wire.RunTicketsLine{Done: done, Total: total}) }
	outcomes, err := act(ctx, booking.RunTickets{Run: run, Source: trip.Source, All: all, Progress: progress})
	var report wire.RunTicketsReport
	if err == nil {
		report, err = s.outcomesReport(ctx, trip.Source, outcomes)
	}
	switch {
	case err == nil:
		send(wire.RunTicketsLine{Report: &report})
	case c.Writer.Written():
		send(wire.RunTicketsLine{Problem: s.problemOf(sellingProblem(err))})
	default:
		return sellingProblem(err)
	}
	return nil
}

func (s *Server) outcomesReport(ctx context.Context, home rail.Source, outcomes []booking.Outcome) (wire.RunTicketsReport, error) {
	var replacements []orderdb.SoldTicket
	for _, outcome := range outcomes {
		if outcome.Replacement != nil {
			replacements = append(replacements, *outcome.Replacement)
		}
	}
	r, err := s.readViewFor(ctx, replacements)
	if err != nil {
		return wire.RunTicketsReport{}, err
	}
	report := wire.RunTicketsReport{Tickets: []wire.TicketOutcome{}, Position: s.ticketsPosition(ctx, r, replacements, false, home)}
	for _, outcome := range outcomes {
		id := wire.TicketID(outcome.Ticket)
		line := wire.TicketOutcome{ID: id, IDText: id.Text(), Reason: string(outcome.Reason)}
		switch {
		case outcome.Reason != "":
			line.Outcome = "left"
			report.Left++
		case outcome.Replacement != nil:
			ticket := r.soldTicket(outcome.Replacement)
			line.Outcome, line.Replacement = "rebooked", &ticket
			report.Rebooked++
		default:
			line.Outcome = "refunded"
			report.Refunded++
		}
		report.Tickets = append(report.Tickets, line)
	}
	return report, nil
}
