package booking

import (
	"slices"
	"sync"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

// Notice is what offices tell each other. Polling finds within a second whatever is lost.
type Notice struct {
	// Coming is orders that are about to be appended.
	Coming []orderdb.OrderID `json:"coming,omitempty"`
	// Appended has a bit for each source whose queues have grown.
	Appended uint16 `json:"appended,omitempty"`
	// Decided is orders that have left their queue.
	Decided []orderdb.OrderID `json:"decided,omitempty"`
}

// ApplyRemote takes news from any office.
func (o *Service) ApplyRemote(news Notice) {
	for _, id := range news.Coming {
		o.seen.add(id)
	}
	if a := o.allocator.Load(); a != nil {
		for number, d := range a.desks {
			if news.Appended>>number&1 != 0 {
				d.appended.raise()
			}
		}
	}
	o.waiters.wake(news.Decided)
}

// spread tells every office, and does not wait for the others.
func (o *Service) spread(appended uint16, decided ...orderdb.OrderID) {
	o.ApplyRemote(Notice{Appended: appended, Decided: decided})
	o.unsent.Lock()
	o.unsent.Appended, o.unsent.Decided = o.unsent.Appended|appended, append(o.unsent.Decided, decided...)
	o.unsent.Unlock()
	o.sendNews.raise()
}

// waiters is the callers who wait for orders to leave their queues.
type waiters struct {
	mu      sync.Mutex
	byOrder map[orderdb.OrderID][]signal
}

func (w *waiters) watch(id orderdb.OrderID) (decided signal, stop func()) {
	decided = newSignal()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byOrder == nil {
		w.byOrder = map[orderdb.OrderID][]signal{}
	}
	w.byOrder[id] = append(w.byOrder[id], decided)
	return decided, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.byOrder[id] = slices.DeleteFunc(w.byOrder[id], func(s signal) bool { return s == decided }); len(w.byOrder[id]) == 0 {
			delete(w.byOrder, id)
		}
	}
}

func (w *waiters) wake(ids []orderdb.OrderID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, id := range ids {
		for _, s := range w.byOrder[id] {
			s.raise()
		}
	}
}
