package marks

import (
	"context"
	"errors"
	"sort"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
)

const (
	// callTimeout is the delay that a frozen node adds to a call, until the grid notices that it is silent.
	callTimeout = time.Second
	// marksPerFetch keeps a reply small enough to share a connection with claims.
	marksPerFetch = 1000
)

// ErrNoQuorum means that too few nodes answered to rule out that the others admit the same ticket.
var ErrNoQuorum = errors.New("the ticket's database is down, and too few nodes answer for a provisional verdict")

// call is a request of rpc.MethodMarks. One of its fields is set.
type call struct {
	Offer  *Mark     `json:",omitempty"`
	Recall []Passage `json:",omitempty"`
	Fetch  *cursor   `json:",omitempty"`
}

type reply struct {
	// Holders has the request that holds the offered passage, or one for each recalled passage ("" for none).
	Holders []string `json:",omitempty"`
	// Marks are the fetched marks, and Next is where the next fetch starts.
	Marks []Mark `json:",omitempty"`
	Next  cursor
}

// cursor is a place in one ledger's queue.
type cursor struct{ Life, Number uint64 }

func (l *Ledger) serve(_ context.Context, c call) (reply, error) {
	switch {
	case c.Offer != nil:
		holder, err := l.offer(*c.Offer)
		return reply{Holders: []string{holder}}, err
	case c.Fetch != nil:
		return l.pendingAfter(*c.Fetch), nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var r reply
	for _, p := range c.Recall {
		r.Holders = append(r.Holders, l.sources[p.Source].holder(p))
	}
	return r, nil
}

func (l *Ledger) pendingAfter(from cursor) reply {
	if from.Life != l.life {
		from = cursor{Life: l.life}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	r := reply{Next: from}
	first := sort.Search(len(l.queue), func(i int) bool { return l.queue[i].number > from.Number })
	for _, m := range l.queue[first:min(first+marksPerFetch, len(l.queue))] {
		r.Next.Number = m.number
		if l.isPending(m.Passage) {
			r.Marks = append(r.Marks, m.Mark)
		}
	}
	return r
}

func (l *Ledger) call(ctx context.Context, node grid.Address, c call) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return rpc.CallJSON[reply](ctx, l.nodes, node, rpc.MethodMarks, c)
}

// Claim returns the request that holds the mark's passage. If that is the mark's own, the gate may open.
// After an error some nodes may hold the mark, and the same request can claim again.
func (l *Ledger) Claim(ctx context.Context, mark Mark) (holder string, err error) {
	reach := l.nodes.Reach()
	if !reach.HasQuorum() {
		return "", ErrNoQuorum
	}
	holding := 0
	for _, node := range reach.Answering {
		r, err := l.call(ctx, node, call{Offer: &mark})
		if err != nil {
			continue
		}
		if r.Holders[0] != mark.Request {
			return r.Holders[0], nil
		}
		holding++
	}
	if !reach.IsQuorum(holding) {
		return "", ErrNoQuorum
	}
	return mark.Request, nil
}

// Recall asks every node which requests made these passages. The result lacks those that none has made.
func (l *Ledger) Recall(ctx context.Context, passages []Passage) map[Passage]string {
	nodes := l.nodes.Reach().Answering
	replies := make([]reply, len(nodes))
	var calls sync.WaitGroup
	for i, node := range nodes {
		calls.Go(func() { replies[i], _ = l.call(ctx, node, call{Recall: passages}) }) // Claim insists on a quorum
	}
	calls.Wait()
	holders := map[Passage]string{}
	for _, r := range replies {
		for i, holder := range r.Holders {
			if holder != "" {
				holders[passages[i]] = holder
			}
		}
	}
	return holders
}

// CatchUp fetches the pending marks that the other nodes have gained since its last call. It is for one
// goroutine. A node that does not answer is asked again the next time.
func (l *Ledger) CatchUp(ctx context.Context) error {
	for _, node := range l.nodes.Reach().Answering {
		for more := node != l.nodes.Address(); more; {
			from := l.fetched[node]
			r, err := l.call(ctx, node, call{Fetch: &from})
			if err != nil {
				break
			}
			for _, mark := range r.Marks {
				if _, err := l.offer(mark); err != nil {
					return err
				}
			}
			l.fetched[node] = r.Next
			more = r.Next != from
		}
	}
	return nil
}
