package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/render"
	"github.com/seatgrid/seatgrid/api/watch"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// recheckEvery catches what no commit announces: a departure, a quota's release, staleness.
	recheckEvery = 10 * time.Second
	// retryEvery is how soon a stream tries again after the grid was unavailable.
	retryEvery = time.Second
	// partTimeout ends a stream whose reader takes this long over one part of it, such as an event.
	partTimeout = 10 * time.Second
)

// watchStream is one call of /v1/availability/watch. Package watch lists the steps that it takes. It
// holds no answer between events, only the hash of the last.
type watchStream struct {
	server  *Server
	call    *gin.Context
	params  parameters
	watcher *watch.Watcher
	// sentHash is of the last answer sent, without its stamp. Zero forces the next to be sent.
	sentHash uint64
	// floor is how far the answers have come, by source. No later one may come from an older copy.
	floor []rail.Position
}

func (s *Server) watch(c *gin.Context) error {
	stream := &watchStream{server: s, call: c, floor: make([]rail.Position, len(s.barriers))}
	if err := s.parse(c, &stream.params); err != nil {
		return err
	}
	if last := c.GetHeader("Last-Event-ID"); last != "" {
		if err := s.parseAfter(last, &stream.params); err != nil {
			return err
		}
	}
	copy(stream.floor, stream.params.after)
	watcher, ok := s.watchers.Add(s.config.MaxWatchers)
	if !ok {
		return problem(http.StatusTooManyRequests, "too_many_watchers", fmt.Sprintf("this node has its limit of %d watchers; try another", s.config.MaxWatchers))
	}
	defer s.watchers.Remove(watcher)
	stream.watcher = watcher
	return stream.run(c.Request.Context())
}

// run sends events until the caller or the node goes. It returns an error only if it has sent nothing.
func (st *watchStream) run(ctx context.Context) error {
	recheck := time.NewTimer(recheckEvery)
	defer recheck.Stop()
	for {
		wait := recheckEvery
		st.startFromFloor()
		if err := st.update(ctx); err != nil {
			if !st.call.Writer.Written() {
				return err
			}
			if !st.sendProblem(err) {
				return nil
			}
			wait = retryEvery
		}
		recheck.Reset(wait)
		select {
		case <-ctx.Done():
			return nil
		case <-st.server.watchers.Stopped():
			return nil
		case <-recheck.C:
		case <-st.watcher.Woken():
		}
		// One commit can wake every stream at once, and gates must not wait behind them all.
		if admissionOf(st.call).AwaitTurn(ctx) != nil {
			return nil // a stream is never shed, so its reader has gone
		}
	}
}

// sendProblem tells the reader that the counts can no longer be trusted, and reports whether the
// stream should go on. If it does, the next answer is sent even if it is the same as the last.
func (st *watchStream) sendProblem(cause error) (goOn bool) {
	st.sentHash = 0
	p := st.server.problemOf(cause)
	err := st.send(fmt.Appendf(nil, "event: problem\ndata: %s\n\n", mustJSON(p)))
	return err == nil && p.Status == http.StatusServiceUnavailable
}

// startFromFloor sets what the next answer waits for. A floor that is older than any answer may be
// is left out: it adds nothing, and a restored database would never reach it.
func (st *watchStream) startFromFloor() {
	oldest := st.server.config.Cluster.Clock.Now().Add(-st.params.maxStaleness).UnixMicro()
	st.params.after = st.params.after[:0]
	for source, floor := range st.floor {
		if floor.Time >= oldest {
			st.params.waitFor(source, floor)
		}
	}
	st.waitFor(st.server.watchers.WokenAt())
}

// waitFor makes the next answer include everything up to these positions.
func (st *watchStream) waitFor(positions grid.Positions) {
	for source := range st.floor {
		st.params.waitFor(source, positions[source])
	}
}

// update sends the answer if it has changed, and otherwise a comment that says how fresh it is.
func (st *watchStream) update(ctx context.Context) error {
	s := st.server
	answer := getBuffers()
	defer answer.release()
	stampEnd, err := s.renderAvailability(ctx, &st.params, answer)
	for err == nil && s.watchers.Follow(st.watcher, answer.rides) {
		st.waitFor(s.watchers.AppliedAt())
		stampEnd, err = s.renderAvailability(ctx, &st.params, answer)
	}
	if err != nil {
		return err
	}
	st.params.consistent = false // only the first answer asks the sources; the floor keeps the rest as fresh
	for source := range st.floor {
		st.floor[source] = cmp.Or(answer.count.Positions[source], st.floor[source])
	}

	event := getBuffers()
	defer event.release()
	b := event.body[:0]
	if hash := xxhash.Sum64(answer.body[stampEnd:]); hash != st.sentHash {
		st.sentHash = hash
		b = append(b, "id: "...)
		b = render.AppendToken(b, &answer.count.Positions)
		b = append(b, "\ndata: "...)
		b = append(b, answer.body...)
	} else {
		b = append(b, ": "...)
		b = append(b, answer.body[:stampEnd]...)
		b = append(b, '}')
	}
	event.body = append(b, "\n\n"...)
	if st.send(event.body) != nil {
		return context.Canceled // the reader has gone, which is nothing to log
	}
	return nil
}

func (st *watchStream) send(event []byte) error {
	out := st.call.Writer
	if !out.Written() {
		out.Header().Set("Content-Type", "text/event-stream")
		out.Header().Set("X-Accel-Buffering", "no")
	}
	return flush(st.call, event, partTimeout)
}

// flush sends part of a reply that may last longer than the server's write timeout.
func flush(c *gin.Context, part []byte, timeout time.Duration) error {
	control := http.NewResponseController(c.Writer)
	if err := control.SetWriteDeadline(time.Now().Add(timeout)); err != nil {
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
