package grid

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// hedgeAfter is how long a call may take before the other copy is asked as well. Lowering it
	// doubles calls under load; raising it lengthens the pause when a node freezes.
	hedgeAfter = 100 * time.Millisecond
	// callPatience bounds a round in which no holder replies.
	callPatience = 2 * time.Second
	// behindPatience bounds the wait for a position or a new timetable.
	behindPatience = 5 * time.Second
	// missingPatience covers the moment in which a partition changes hands.
	missingPatience = 300 * time.Millisecond

	firstRoundPause = time.Millisecond
	maxRoundPause   = 20 * time.Millisecond
)

// scatter tracks the calls that one read has made to other nodes. Its buffers are kept for the next read.
type scatter struct {
	// calls is in the order of sending, and a reply's tag is its index here.
	calls []readCall
	// open counts the calls that have no reply yet.
	open int
	// replies has room for a reply to every call, so that a connection never blocks on it.
	replies chan rpc.Reply
	timer   *time.Timer // fires when the open calls are overdue
	request []byte
}

// readCall carries some of a read's items to one peer.
type readCall struct {
	peer    *peer
	pending rpc.Pending // zero once the call has its reply
	which   []int32     // indexes into Read.Items
}

func (c *readCall) isOpen() bool { return c.pending != rpc.Pending{} }

// Ask answers every item of r: from this node's copies where it can, and with one call to each
// other node that is needed. The error is ErrOutdated, an *UnavailableError, Latest's or the context's.
func (g *Grid) Ask(ctx context.Context, r *Read) error {
	if r.Fresh.Latest == nil {
		return g.gather(ctx, r)
	}
	began := clock.Now()
	if err := r.awaitLatest(ctx); err != nil {
		return err
	}
	err := g.gather(ctx, r)
	r.AsOf = max(r.AsOf, began) // every copy that answered had reached a position from after then
	return err
}

// gather works in rounds. Each round tries this node's copies, and then the holders of what is left.
// Another follows only while the refusals are of a kind that passes, such as a copy that is behind.
func (g *Grid) gather(ctx context.Context, r *Read) error {
	g.answerHere(r)
	if r.pending == 0 {
		return nil
	}
	start := time.Now()
	for pause := firstRoundPause; ; pause = min(2*pause, maxRoundPause) {
		g.askPeers(r)
		if r.pending == 0 {
			return nil
		}
		if err := g.failure(r, time.Since(start)); err != nil {
			return err
		}
		if !pace.Sleep(ctx, pause) {
			return ctx.Err()
		}
		r.forgetRefusals()
		g.answerHere(r)
		if r.pending == 0 {
			return nil
		}
	}
}

// forgetRefusals makes the pending items ready for another round.
func (r *Read) forgetRefusals() {
	for i := range r.Items {
		if it := &r.Items[i]; it.Outcome != Answered {
			it.Outcome = Missing
			it.asked = 0
			it.waiting = false
		}
	}
}

// awaitLatest raises Fresh.After to the latest position of each source that the items name.
func (r *Read) awaitLatest(ctx context.Context) error {
	after := make([]rail.Position, max(len(r.Fresh.After), bits.Len16(r.sources)))
	copy(after, r.Fresh.After)
	r.Fresh.After = after
	r.Fresh.Consistent = true
	group, ctx := errgroup.WithContext(ctx)
	for s := r.sources; s != 0; s &= s - 1 {
		source := rail.Source(bits.TrailingZeros16(s))
		group.Go(func() error {
			latest, err := r.Fresh.Latest(ctx, source)
			after[source] = after[source].Later(latest)
			return err
		})
	}
	return group.Wait()
}

// askPeers returns once every pending item is answered, or has been put to each of its holders.
func (g *Grid) askPeers(r *Read) {
	view := g.view.Load()
	s := &r.scatter
	if len(view.peers) == 0 {
		return
	}
	if s.timer == nil {
		s.timer = time.NewTimer(hedgeAfter)
	}
	if s.replies == nil {
		s.replies = make(chan rpc.Reply, WarmCopies*maxNodes)
	}
	defer s.finish()
	s.timer.Reset(hedgeAfter)
	g.dispatch(r, view)
	var waited time.Duration
	for r.pending > 0 && s.open > 0 && waited < callPatience {
		select {
		case reply := <-s.replies:
			if answeredAll := s.settle(r, reply); answeredAll {
				continue // nothing needs another holder
			}
		case <-s.timer.C:
			waited += hedgeAfter
			s.timer.Reset(hedgeAfter)
			s.markOverdue(r)
		}
		g.dispatch(r, view)
	}
}

// dispatch sends each pending item to a holder that has not been asked. If a call cannot be sent,
// its items go to their next holder at once.
func (g *Grid) dispatch(r *Read, view *view) {
	s := &r.scatter
	r.sent = clock.Now()
	for again := true; again; {
		first := len(s.calls)
		s.plan(r, view)
		again = false
		for i := first; i < len(s.calls); i++ {
			call := &s.calls[i]
			s.request = appendRead(s.request[:0], r, call.which)
			s.open++
			var err error
			call.pending, err = call.peer.client.StartRead(s.request, s.replies, i)
			if err != nil {
				s.settle(r, rpc.Reply{Tag: i, Err: err})
				again = true
				continue
			}
			g.callsMade.Add(1)
		}
	}
}

// plan assigns each item that needs a call to one of its holders, and appends the calls to s.calls.
// It prefers a holder that is not suspect, and then one that this plan calls anyway.
func (s *scatter) plan(r *Read, view *view) {
	var (
		called  peerSet
		callOf  [maxNodes]uint8 // for each peer in called, its index in s.calls
		trusted = view.trusted()
		start   = rand.IntN(len(view.peers)) // spreads reads over equally good holders
	)
	for i := range r.Items {
		it := &r.Items[i]
		if it.Outcome == Answered || it.waiting || int(it.Source) >= len(view.holders) {
			continue
		}
		holders := view.holders[it.Source][it.partition] &^ it.asked
		if holders == 0 {
			continue
		}
		pick := holders.prefer(trusted).prefer(called).firstFrom(start)
		if called&(1<<pick) == 0 {
			if len(s.calls) == cap(s.replies) {
				continue // no room for another reply, so the item waits for the next round
			}
			called |= 1 << pick
			callOf[pick] = uint8(len(s.calls))
			s.addCall(view.peers[pick])
		}
		call := &s.calls[callOf[pick]]
		call.which = append(call.which, int32(i))
		it.asked |= 1 << pick
		it.waiting = true
	}
}

// addCall appends a call, reusing the buffer of an earlier read's call in that place.
func (s *scatter) addCall(to *peer) {
	if len(s.calls) == cap(s.calls) {
		s.calls = append(s.calls, readCall{})
	} else {
		s.calls = s.calls[:len(s.calls)+1]
	}
	call := &s.calls[len(s.calls)-1]
	*call = readCall{peer: to, which: call.which[:0]}
}

// settle takes a call's reply, and reports whether it answered all of the call's items.
func (s *scatter) settle(r *Read, reply rpc.Reply) (answeredAll bool) {
	call := &s.calls[reply.Tag]
	call.pending = rpc.Pending{}
	s.open--
	if reply.Err != nil || takeAnswers(r, call.which, reply.Payload) != nil {
		call.peer.suspect.Store(true)
	}
	answeredAll = true
	for _, i := range call.which {
		r.Items[i].waiting = false
		answeredAll = answeredAll && r.Items[i].Outcome == Answered
	}
	return answeredAll
}

// markOverdue frees the items of overdue calls for other holders. A late reply still counts.
func (s *scatter) markOverdue(r *Read) {
	for _, call := range s.calls {
		if call.isOpen() {
			call.peer.suspect.Store(true)
			for _, i := range call.which {
				r.Items[i].waiting = false
			}
		}
	}
}

// finish abandons the calls that are still open.
func (s *scatter) finish() {
	s.timer.Stop()
	for _, call := range s.calls {
		if call.isOpen() {
			call.pending.Abandon()
			s.replies = nil // a reply may already be on its way to this channel
		}
	}
	s.calls = s.calls[:0]
	s.open = 0
}
