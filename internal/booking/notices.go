package booking

import (
	"context"
	"slices"
	"sync"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Notice is what nodes tell each other about orders. Notices only save time: polling finds within a
// second whatever a lost one said.
type Notice struct {
	// Coming is orders that are about to be appended.
	Coming []orderdb.ID `json:"coming,omitempty"`
	// Appended has a bit for each source whose queues have grown.
	Appended uint16 `json:"appended,omitempty"`
	// Decided is orders that have left their queue.
	Decided []orderdb.ID `json:"decided,omitempty"`
	// Sold is the rides that allocators have just sold, by source. It matters only if that source then goes down.
	Sold map[rail.Source]orderdb.PassengerRides `json:"sold,omitempty"`
}

// ApplyRemote acts on a notice from another node.
func (s *Service) ApplyRemote(notice Notice) {
	for _, id := range notice.Coming {
		s.recent.add(id)
	}
	for number := range rail.Source(len(s.sources)) {
		if notice.Appended&(1<<number) != 0 {
			s.candidate.Appended(number)
		}
		s.candidate.SoldIn(number, notice.Sold[number])
	}
	s.waiters.wake(notice.Decided)
}

// announceComing makes every node remember orders that are about to be appended, and waits until they
// have. It must come first: once an order is committed it may take the last seat, and its retry may
// reach any node, which must not refuse it as sold out.
func (s *Service) announceComing(ctx context.Context, entries []*orderdb.Entry) {
	ids := make([]orderdb.ID, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID
		s.recent.add(entry.ID)
	}
	s.tell(ctx, Notice{Coming: ids})
}

// announceAppended wakes a source's allocator, wherever it runs. It does not wait for other nodes.
func (s *Service) announceAppended(number rail.Source) {
	s.candidate.Appended(number)
	s.unsent.add(Notice{Appended: 1 << number})
}

// announceDecided wakes the callers who wait for orders, on any node. It does not wait for other nodes.
func (s *Service) announceDecided(ids ...orderdb.ID) {
	s.waiters.wake(ids)
	s.unsent.add(Notice{Decided: ids})
}

// announceSold tells the allocators of other sources about a batch's sales. It does not wait for them.
func (s *Service) announceSold(number rail.Source, sales orderdb.PassengerRides) {
	s.unsent.add(Notice{Sold: map[rail.Source]orderdb.PassengerRides{number: sales}})
}

// unsentNotice merges announcements into one notice while Run is sending the one before.
type unsentNotice struct {
	mu     sync.Mutex
	notice Notice
	ready  pace.Signal
}

func (u *unsentNotice) add(more Notice) {
	u.mu.Lock()
	u.notice.Appended |= more.Appended
	u.notice.Decided = append(u.notice.Decided, more.Decided...)
	for number, sales := range more.Sold {
		if u.notice.Sold == nil {
			u.notice.Sold = map[rail.Source]orderdb.PassengerRides{}
		}
		u.notice.Sold[number] = append(u.notice.Sold[number], sales...)
	}
	u.mu.Unlock()
	u.ready.Raise()
}

func (u *unsentNotice) take() Notice {
	u.mu.Lock()
	defer u.mu.Unlock()
	notice := u.notice
	u.notice = Notice{}
	return notice
}

// waiters is this node's callers who wait for orders to leave their queues.
type waiters struct {
	mu sync.Mutex
	// byOrder has no empty entry.
	byOrder map[orderdb.ID][]pace.Signal
}

// watch returns a signal that is raised whenever the order is announced as decided, until stop is called.
func (w *waiters) watch(id orderdb.ID) (decided pace.Signal, stop func()) {
	decided = pace.NewSignal()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byOrder == nil {
		w.byOrder = map[orderdb.ID][]pace.Signal{}
	}
	w.byOrder[id] = append(w.byOrder[id], decided)
	return decided, func() { w.remove(id, decided) }
}

func (w *waiters) remove(id orderdb.ID, signal pace.Signal) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byOrder[id] = slices.DeleteFunc(w.byOrder[id], func(other pace.Signal) bool { return other == signal })
	if len(w.byOrder[id]) == 0 {
		delete(w.byOrder, id)
	}
}

func (w *waiters) wake(ids []orderdb.ID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, id := range ids {
		for _, signal := range w.byOrder[id] {
			signal.Raise()
		}
	}
}
