package api

import (
	"context"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// maxWait caps the wait parameter.
const maxWait = 30 * time.Second

// waitParameter reads how long a reply may wait for the allocator.
func waitParameter(c *gin.Context, fallback time.Duration) (time.Duration, error) {
	if c.Request.URL.RawQuery == "" || c.Query("wait") == "" {
		return fallback, nil
	}
	wait, err := time.ParseDuration(c.Query("wait"))
	if err != nil || wait < 0 {
		return 0, badRequest("wait takes a duration such as 5s")
	}
	return min(wait, maxWait), nil
}

// bookingCall decodes what the headers and URL say about an order or a change.
func (s *Server) bookingCall(c *gin.Context, defaultWait time.Duration) (booking.Call, error) {
	key, err := idempotencyKey(c)
	if err != nil {
		return booking.Call{}, err
	}
	wait, err := waitParameter(c, defaultWait)
	if err != nil {
		return booking.Call{}, err
	}
	frontend := &orderFrontend{server: s}
	if err := s.parse(c, &frontend.parameters); err != nil {
		return booking.Call{}, err
	}
	caller, _ := s.caller(c) // the route has already checked the key
	return booking.Call{Caller: caller.Hash, IdempotencyKey: key, Wait: wait, Frontend: frontend}, nil
}

// orderFrontend is the booking.Frontend of one request. It gives the precheck the same reads as an
// availability query with the request's parameters would get.
type orderFrontend struct {
	server     *Server
	parameters parameters
	view       orderView
}

func (f *orderFrontend) Read(ctx context.Context, check func(booking.View) error) error {
	buf := getBuffers()
	defer buf.release()
	return f.server.read(ctx, &f.parameters, func(r readView) error {
		f.view = orderView{server: f.server, view: r, buf: buf}
		// read goes by the problem's status to decide whether a newer timetable could help.
		return sellingProblem(check(&f.view))
	})
}

func (f *orderFrontend) LimitPassengers(documents orderdb.Documents) error {
	return f.server.limitPassengers(documents)
}

// orderView is the booking.View of one attempt at a precheck.
type orderView struct {
	server *Server
	view   readView
	buf    *requestBuffers
}

func (v *orderView) Timetable() *timetable.Timetable { return v.view.Timetable }

func (v *orderView) Now() rail.Instant { return v.view.now }

func (v *orderView) Running() *running.Table { return v.view.running }

func (v *orderView) FindRun(tripID, serviceDate string) (rail.RunID, *timetable.Trip, error) {
	return v.view.findRun(tripID, serviceDate)
}

func (v *orderView) SoldElsewhere(run rail.RunID) bool {
	return v.view.SoldElsewhere(v.server.config.Grid, run)
}

func (v *orderView) Count(ctx context.Context, rides []timetable.Ride) (*compute.Count, error) {
	return &v.buf.count, v.server.count(ctx, &v.view, v.buf, rides)
}
