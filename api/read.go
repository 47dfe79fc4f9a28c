package api

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/api/render"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// refreshTimeout bounds the wait for a timetable that the grid has already switched to.
const refreshTimeout = 5 * time.Second

// requestBuffers is the memory that one request needs. It is pooled, so that a query allocates next to nothing.
// Its slices hold whatever the last request left in them.
type requestBuffers struct {
	count  compute.Count
	lookup index.Lookup
	rides  []timetable.Ride
	body   []byte
}

var bufferPool = sync.Pool{New: func() any { return new(requestBuffers) }}

func getBuffers() *requestBuffers { return bufferPool.Get().(*requestBuffers) }

// maxPooledBody keeps a large batch's memory from passing to a small request, which no budget counts
// however slowly its reply is read.
const maxPooledBody = 256 << 10

// largeBodies holds the *[]byte that were too large for bufferPool.
var largeBodies sync.Pool

func (buf *requestBuffers) release() {
	if cap(buf.body) > maxPooledBody {
		largeBodies.Put(new(buf.body))
		buf.body = nil
	}
	bufferPool.Put(buf)
}

// expectLargeBody swaps buf.body for the memory of an earlier large reply, if there is any.
func (buf *requestBuffers) expectLargeBody() {
	if body, ok := largeBodies.Get().(*[]byte); ok {
		buf.body = *body
	}
}

// loadedTimetable is the timetable that the server answers from. It never changes: Server.Use replaces it.
type loadedTimetable struct {
	*compute.Railway
	// window is the days that are open for sale.
	window importer.Window
	text   render.Text
}

// readView is what one attempt at an answer goes by, so that all its parts agree: one timetable, one
// reading of the railway's clock, and one demand for freshness.
type readView struct {
	*loadedTimetable
	now   rail.Instant
	fresh grid.Freshness
	// running is the table of disruptions, which each read of the grid must pass to checkRunning.
	running     *running.Table
	disruptions *compute.DisruptionView
	// unlisted has a bit for each source with a ride that was left out as gone, cancelled or skipping a stop.
	// Only a read of that source proves that it still is.
	unlisted uint16
}

// newReadView returns a view of the current timetable. It fails only if there is none yet.
func (s *Server) newReadView(p *parameters) (readView, error) {
	r := readView{loadedTimetable: s.loaded.Load(), now: s.config.Now(), fresh: grid.Freshness{After: p.after}}
	if r.loadedTimetable == nil {
		return r, unavailable("there is no timetable yet; run `seatgrid import`")
	}
	r.fresh.Edition = r.Edition
	r.disruptions = s.disruptions.View(r.now)
	r.running = r.disruptions.Table
	if s.scratch() {
		return r, nil // a scratch grid stands in the past, so it is never too stale
	}
	r.fresh.Oldest = clock.Now().Add(-p.maxStaleness)
	if p.consistent {
		r.fresh.Latest = s.latest
	}
	return r, nil
}

// latest returns a position that includes everything that a source has committed so far.
func (s *Server) latest(ctx context.Context, source rail.Source) (rail.Position, error) {
	position, err := s.barriers[source].Position(ctx)
	if s.config.Grid.Copies(source).Followed() != nil {
		s.followersAwaited.Raise()
	}
	return position, err
}

// read runs attempt on the current timetable. If that fails in a way that a newer timetable or newer
// delays could mend, and there are such, it runs attempt again.
func (s *Server) read(ctx context.Context, p *parameters, attempt func(readView) error) error {
	for {
		r, err := s.newReadView(p)
		if err == nil {
			err = attempt(r)
		}
		if errors.Is(err, compute.ErrRevised) || err != nil && s.newerRunningMayHelp(ctx, &r, err) {
			continue
		}
		if err == nil || !s.newerTimetableMayHelp(p, r.loadedTimetable, err) {
			return err
		}
		if s.refreshTimetable(ctx) != nil || s.loaded.Load() == r.loadedTimetable {
			return err
		}
	}
}

// newerTimetableMayHelp reports whether an attempt may have failed because the timetable that it
// used, which is nil if there was none, is out of date.
func (s *Server) newerTimetableMayHelp(p *parameters, used *loadedTimetable, err error) bool {
	if errors.Is(err, grid.ErrOutdated) {
		return true
	}
	// A consistent read must not call a station or a date unknown that an import has just added.
	return p.consistent && (used == nil || s.problemOf(err).Status < http.StatusInternalServerError)
}

func (s *Server) refreshTimetable(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	return s.config.Refresh(ctx)
}

// appendStamp opens an answer's object with the fields that say how fresh it is.
func (s *Server) appendStamp(b []byte, stamp *grid.Stamp) []byte {
	return render.AppendStamp(append(b, '{'), s.asOf(stamp), &stamp.Positions)
}

// asOf returns an answer's as_of in Unix microseconds. That of a scratch grid is the moment it stands at.
func (s *Server) asOf(stamp *grid.Stamp) int64 {
	if s.scratch() {
		return stamp.Positions.Oldest().Time
	}
	return s.config.Cluster.Clock.TimeOf(stamp.AsOf).UnixMicro()
}
