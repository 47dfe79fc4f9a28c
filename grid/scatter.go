package grid

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// hedgeAfter is how long a call may take before the other copy is asked as well. Lowering it
	// doubles calls under load; raising it lengthens the pause when a node freezes.
	hedgeAfter = 100 * time.Millisecond
	// callPatience ends the wait for nodes that all stay silent.
	callPatience = 2 * time.Second
	// behindPatience bounds the wait for a position or a new timetable.
	behindPatience = 5 * time.Second
	// missingPatience covers the moment in which a partition changes hands.
	missingPatience = 300 * time.Millisecond
)

// scatter is the calls of one read. Its buffers outlive the read.
type scatter struct {
	calls   []readCall
	open    int
	replies chan rpc.Reply
	timer   *time.Timer
	request []byte
}

type readCall struct {
	peer    *peer
	pending rpc.Pending // zero once settled
	which   []int32
}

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

func (g *Grid) gather(ctx context.Context, r *Read) error {
	if g.answerHere(r); r.pending == 0 {
		return nil
	}
	start := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if g.askPeers(r); r.pending == 0 {
			return nil
		}
		if err := g.failure(r, time.Since(start)); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		for i := range r.Items {
			if it := &r.Items[i]; it.Outcome != Answered {
				it.Outcome, it.asked, it.waiting = Missing, 0, false
			}
		}
		if g.answerHere(r); r.pending == 0 {
			return nil
		}
	}
}

func (r *Read) awaitLatest(ctx context.Context) error {
	after := make([]rail.Position, max(len(r.Fresh.After), bits.Len16(r.sources)))
	copy(after, r.Fresh.After)
	r.Fresh.After = after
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
	view, s := g.view.Load(), &r.scatter
	if len(view.peers) == 0 {
		return
	}
	if s.timer == nil {
		s.timer = time.NewTimer(hedgeAfter)
	}
	if s.replies == nil {
		s.replies = make(chan rpc.Reply, WarmCopies*MaxNodes)
	}
	defer s.finish()
	s.timer.Reset(hedgeAfter)
	g.dispatch(r, view)
	for waited := time.Duration(0); r.pending > 0 && s.open > 0 && waited < callPatience; {
		select {
		case reply := <-s.replies:
			if s.settle(r, reply) {
				continue
			}
		case <-s.timer.C:
			waited += hedgeAfter
			s.timer.Reset(hedgeAfter)
			s.giveUpWaiting(r)
		}
		g.dispatch(r, view)
	}
}

// dispatch sends each pending item to a holder that has not been asked, using few nodes.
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
			if call.pending, err = call.peer.client.StartRead(s.request, s.replies, i); err != nil {
				s.settle(r, rpc.Reply{Tag: i, Err: err})
				again = true
				continue
			}
			g.callsMade.Add(1)
		}
	}
}

func (s *scatter) plan(r *Read, view *view) {
	var chosen peerSet
	var callOf [MaxNodes]uint8
	trusted, turn := view.trusted(), rand.IntN(len(view.peers))
	for i := range r.Items {
		it := &r.Items[i]
		if it.Outcome == Answered || it.waiting || int(it.Source) >= len(view.holders) {
			continue
		}
		holders := view.holders[it.Source][it.partition] &^ it.asked
		for _, better := range [...]peerSet{trusted, chosen} {
			if holders&better != 0 {
				holders &= better
			}
		}
		if holders == 0 {
			continue
		}
		pick := (bits.TrailingZeros64(bits.RotateLeft64(uint64(holders), -turn)) + turn) % MaxNodes
		if chosen&(1<<pick) == 0 {
			if len(s.calls) == cap(s.replies) {
				continue
			}
			chosen, callOf[pick] = chosen|1<<pick, uint8(len(s.calls))
			s.addCall(view.peers[pick])
		}
		call := &s.calls[callOf[pick]]
		call.which = append(call.which, int32(i))
		it.asked, it.waiting = it.asked|1<<pick, true
	}
}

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
func (s *scatter) settle(r *Read, reply rpc.Reply) (whole bool) {
	call := &s.calls[reply.Tag]
	call.pending = rpc.Pending{}
	s.open--
	if reply.Err != nil || takeAnswers(r, call.which, reply.Payload) != nil {
		call.peer.suspect.Store(true)
	}
	whole = true
	for _, i := range call.which {
		r.Items[i].waiting = false
		whole = whole && r.Items[i].Outcome == Answered
	}
	return whole
}

// giveUpWaiting frees the items of overdue calls for other holders. A late reply still counts.
func (s *scatter) giveUpWaiting(r *Read) {
	for _, call := range s.calls {
		if call.pending != (rpc.Pending{}) {
			call.peer.suspect.Store(true)
			for _, i := range call.which {
				r.Items[i].waiting = false
			}
		}
	}
}

func (s *scatter) finish() {
	s.timer.Stop()
	for _, call := range s.calls {
		if call.pending != (rpc.Pending{}) {
			call.pending.Abandon()
			s.replies = nil // a reply may already be on its way to this channel
		}
	}
	s.calls, s.open = s.calls[:0], 0
}
