package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// recheckEvery catches what no commit announces: a departure, a quota's release, staleness.
	recheckEvery = 10 * time.Second
	// slowClient ends a stream whose reader takes this long over one event.
	slowClient = 10 * time.Second
)

// stream is one watch. It holds no answer between events, only the hash of the last.
type stream struct {
	server  *Server
	c       *gin.Context
	p       parameters
	watcher *watcher
	shown   uint64
	// floor is how far the answers have come, by source. No later one may come from an older copy.
	floor []rail.Position
}

func (s *Server) watch(c *gin.Context) error {
	st := &stream{server: s, c: c}
	if err := s.parse(c, &st.p); err != nil {
		return err
	}
	if last := c.GetHeader("Last-Event-ID"); last != "" {
		if err := s.parseAfter(last, &st.p); err != nil {
			return err
		}
	}
	st.floor = make([]rail.Position, len(s.barriers))
	copy(st.floor, st.p.after)
	if st.watcher = s.watchers.add(s.config.MaxWatchers); st.watcher == nil {
		return problem(http.StatusTooManyRequests, "too_many_watchers", fmt.Sprintf("this node has its limit of %d watchers; try another", s.config.MaxWatchers))
	}
	defer s.watchers.remove(st.watcher)
	ctx, recheck := c.Request.Context(), time.NewTimer(recheckEvery)
	defer recheck.Stop()
	for {
		wait := recheckEvery
		st.startFromFloor()
		if err := st.update(ctx); err != nil {
			if !c.Writer.Written() {
				return err
			}
			// A stream that cannot vouch for its counts says so, and shows them again when it can.
			p := s.problemOf(err)
			if st.send(fmt.Appendf(nil, "event: problem\ndata: %s\n\n", mustJSON(p))) != nil || p.Status != http.StatusServiceUnavailable {
				return nil // the stream is over, and has been told why if it can hear
			}
			st.shown, wait = 0, time.Second
		}
		recheck.Reset(wait)
		select {
		case <-ctx.Done():
			return nil
		case <-s.watchers.done:
			return nil
		case <-recheck.C:
		case <-st.watcher.wake:
		}
	}
}

// startFromFloor sets what the next answer waits for. A floor that is older than any answer may be
// is left out: it adds nothing, and a restored database would never reach it.
func (st *stream) startFromFloor() {
	oldest := st.server.config.Cluster.Clock.Now().Add(-st.p.maxStaleness).UnixMicro()
	st.p.after = st.p.after[:0]
	for source, floor := range st.floor {
		if floor.Time >= oldest {
			st.p.waitFor(source, floor)
		}
	}
	st.server.watchers.catchUp(&st.p, len(st.floor), false)
}

// update sends the answer if it has changed, and otherwise a comment that says how fresh it is.
func (st *stream) update(ctx context.Context) error {
	s, w, event := st.server, getWork(), getWork()
	defer w.release()
	defer event.release()
	stampEnd, err := s.answer(ctx, &st.p, w)
	for err == nil && s.watchers.follow(st.watcher, w.rides) {
		s.watchers.catchUp(&st.p, len(s.barriers), true)
		stampEnd, err = s.answer(ctx, &st.p, w)
	}
	if err != nil {
		return err
	}
	st.p.consistent = false
	for source := range st.floor {
		st.floor[source] = cmp.Or(w.count.Positions[source], st.floor[source])
	}
	b := event.body[:0]
	if hash := xxhash.Sum64(w.body[stampEnd:]); hash != st.shown {
		b = appendToken(append(b, "id: "...), &w.count.Positions)
		b, st.shown = append(append(b, "\ndata: "...), w.body...), hash
	} else {
		b = append(append(append(b, ": "...), w.body[:stampEnd]...), '}')
	}
	event.body = append(b, "\n\n"...)
	if st.send(event.body) != nil {
		return context.Canceled
	}
	return nil
}

func (st *stream) send(event []byte) error {
	out := st.c.Writer
	if !out.Written() {
		out.Header().Set("Content-Type", "text/event-stream")
		out.Header().Set("X-Accel-Buffering", "no")
	}
	return flush(st.c, event, slowClient)
}

// flush sends part of a reply that may last longer than the server's write timeout.
func flush(c *gin.Context, part []byte, patience time.Duration) error {
	control := http.NewResponseController(c.Writer)
	if err := control.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	if _, err := c.Writer.Write(part); err != nil {
		return err
	}
	if err := control.Flush(); err != nil {
		return err
	}
	return control.SetWriteDeadline(time.Time{})
}
