package marks

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// maxPending bounds the marks that wait for one source.
	maxPending = 2_000_000
	// recordedKept is how many of a source's recorded passages a node remembers at least.
	recordedKept = 50_000
)

var errFull = errors.New("too many provisional marks are waiting for the database")

// Passage is a ticket's entry or exit. It happens once.
type Passage struct {
	Source rail.Source
	Ticket rail.TicketID
	// To is rail.Entered or rail.Exited.
	To rail.Status
}

// Mark says which request made a passage.
type Mark struct {
	Passage
	// Request is never empty.
	Request string
	// Seen is the ticket as the gate judged it, and At is when.
	Seen rail.Ticket
	At   time.Time
}

// Ledger is one node's marks. It is safe for concurrent use.
type Ledger struct {
	nodes Nodes
	// life tells this ledger from that of an earlier process at the same address.
	life uint64

	mu      sync.Mutex
	sources []sourceMarks // by rail.Source
	// queue has the pending marks in the order of their numbers, and some that have since been recorded.
	queue      []numberedMark
	lastNumber uint64

	// fetched is how far CatchUp has read each peer's queue. Only CatchUp uses it.
	fetched map[grid.Address]cursor
}

type numberedMark struct {
	Mark
	number uint64
}

type sourceMarks struct {
	pending map[Passage]Mark
	// recorded has the requests of the passages that Postgres has. When it is full, it replaces recordedBefore.
	recorded, recordedBefore map[Passage]string
}

// Nodes is the cluster. *grid.Grid is one.
type Nodes interface {
	rpc.Caller
	Handle(rpc.Method, rpc.Handler)
	Address() grid.Address
	Reach() grid.Reach
	Sources() int
}

// NewLedger returns an empty ledger that answers the other nodes. Call it before the grid is joined.
func NewLedger(nodes Nodes) *Ledger {
	l := &Ledger{nodes: nodes, life: rand.Uint64(), fetched: map[grid.Address]cursor{}}
	for range nodes.Sources() {
		l.sources = append(l.sources, sourceMarks{pending: map[Passage]Mark{}, recorded: map[Passage]string{}})
	}
	nodes.Handle(rpc.MethodMarks, rpc.JSONHandler(l.serve))
	return l
}

// holder returns the request that made a passage, or "".
func (s *sourceMarks) holder(p Passage) string {
	return cmp.Or(s.pending[p].Request, s.recorded[p], s.recordedBefore[p])
}

// offer keeps a mark unless its passage has one. It returns the request that now holds the passage.
func (l *Ledger) offer(mark Mark) (holder string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	source := &l.sources[mark.Source]
	if holder := source.holder(mark.Passage); holder != "" {
		return holder, nil
	}
	if len(source.pending) >= maxPending {
		return "", errFull
	}
	source.pending[mark.Passage] = mark
	l.lastNumber++
	l.queue = append(l.queue, numberedMark{mark, l.lastNumber})
	return mark.Request, nil
}

// Admit notes a passage that Postgres has just recorded for a request. It reports false if a
// provisional gate has claimed the passage meanwhile, so that this one must stay shut.
func (l *Ledger) Admit(p Passage, request string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	source := &l.sources[p.Source]
	if mark, claimed := source.pending[p]; claimed {
		return mark.Request == request
	}
	source.remember(p, request)
	return true
}

// Settle notes that Postgres has dealt with a pending mark.
func (l *Ledger) Settle(mark Mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	source := &l.sources[mark.Source]
	delete(source.pending, mark.Passage)
	source.remember(mark.Passage, mark.Request)
	if len(source.pending) == 0 {
		l.trimQueue()
	}
}

// trimQueue drops the marks that have been settled, and frees their memory. It needs mu.
func (l *Ledger) trimQueue() {
	l.queue = slices.Clone(slices.DeleteFunc(l.queue, func(m numberedMark) bool { return !l.isPending(m.Passage) }))
}

func (s *sourceMarks) remember(p Passage, request string) {
	if len(s.recorded) >= recordedKept {
		s.recordedBefore, s.recorded = s.recorded, map[Passage]string{}
	}
	s.recorded[p] = request
}

// PendingOf returns a ticket's pending marks, the entry first.
func (l *Ledger) PendingOf(source rail.Source, ticket rail.TicketID) (pending []Mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, to := range [...]rail.Status{rail.Entered, rail.Exited} {
		if mark, ok := l.sources[source].pending[Passage{source, ticket, to}]; ok {
			pending = append(pending, mark)
		}
	}
	return pending
}

// Pending returns a source's pending marks, oldest first.
func (l *Ledger) Pending(source rail.Source) (pending []Mark) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range l.queue {
		if m.Source == source && l.isPending(m.Passage) {
			pending = append(pending, m.Mark)
		}
	}
	return pending
}

// Count returns how many marks wait for a source.
func (l *Ledger) Count(source rail.Source) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.sources[source].pending)
}

// isPending needs mu.
func (l *Ledger) isPending(p Passage) bool {
	_, pending := l.sources[p.Source].pending[p]
	return pending
}
