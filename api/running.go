package api

import (
	"context"
	"errors"
	"slices"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// Running returns the runs that this node knows to be late or cancelled, or to skip stops.
func (s *Server) Running() *running.Table { return s.disruptions.View(s.config.Now()).Table }

// KeepRunning keeps what Running returns current, until ctx ends.
func (s *Server) KeepRunning(ctx context.Context) { s.disruptions.Keep(ctx) }

// checkRunning returns compute.ErrRevised if the copies that gave a stamp know of later changes than
// r.running has. Server.read then starts the attempt again.
func (s *Server) checkRunning(ctx context.Context, r *readView, stamp *grid.Stamp) error {
	return s.disruptions.Check(ctx, r.disruptions, stamp, r.fresh)
}

// currentRunning brings r.running up to date in every source that answers. It is for work that depends
// on runs whose seats it will not count.
func (s *Server) currentRunning(ctx context.Context, r *readView) (*running.Table, error) {
	if err := s.disruptions.Refresh(ctx, r.now, r.fresh); err != nil {
		return nil, err
	}
	r.disruptions = s.disruptions.View(r.now)
	r.running = r.disruptions.Table
	return r.running, nil
}

// runningRefusals are the codes of the problems that may come from r.running alone, before any read of
// the grid has checked it.
var runningRefusals = []string{
	"finished", string(orderdb.Departed), string(orderdb.TrainCancelled), string(orderdb.StopSkipped), string(orderdb.MissedConnection),
}

// newerRunningMayHelp reports whether an attempt was refused on the word of delays that have since changed.
func (s *Server) newerRunningMayHelp(ctx context.Context, r *readView, err error) bool {
	refusal, ok := errors.AsType[*Problem](err)
	if !ok || !slices.Contains(runningRefusals, refusal.Code) {
		return false
	}
	used := r.running
	current, err := s.currentRunning(ctx, r)
	return err == nil && current != used
}

// appendLateRides adds the rides of earlier dates that may still be to leave, if the query is for today.
func (r *readView) appendLateRides(rides []timetable.Ride, q *resolvedQuery) []timetable.Ride {
	station := q.from.Stations[0]
	if r.running.LongestDelay() == 0 || q.date != r.Today(station, r.now) {
		return rides
	}
	for date := r.Today(station, r.now-rail.Instant(r.running.LongestDelay())); date < q.date; date++ {
		rides = r.Rides(rides, q.from, q.to, date)
	}
	return rides
}

// expectedTime returns when something is expected at a station, or the zero time if it is on time.
func expectedTime(tt *timetable.Timetable, station timetable.StationIndex, timetabled rail.Instant, late rail.Seconds) (expected wire.LocalTime) {
	if late == 0 {
		return expected
	}
	return wireLocalTime(tt.Local(station, timetabled+rail.Instant(late)))
}
