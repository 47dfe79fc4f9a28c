package limit

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	// probeEvery is how often the scheduler measures how long a ready socket waits to be served.
	probeEvery = 50 * time.Millisecond
	// congestedDelay is the wait at which cheap requests start to queue. Below it, queueing would cost
	// them more than it saves a gate.
	congestedDelay = 8 * time.Millisecond
	// calmAfter is how long the waits must stay short before cheap requests stop queueing.
	calmAfter = 500 * time.Millisecond
	// cheapPerCore is how many cheap requests start in one round: under a millisecond of work.
	cheapPerCore = 16
	// costlyEvery is how many rounds costly work gets one of while cheap requests are waiting.
	costlyEvery = 8
)

// waiter is a request in a queue.
type waiter struct {
	since time.Time
	// admitted receives true for a turn, or false if the request is shed.
	admitted chan bool
}

// queue has the longest waiting first.
type queue []waiter

// answer tells up to n waiters whether they are admitted, and returns how many there were.
func (q *queue) answer(n int, admitted bool) int {
	n = min(n, len(*q))
	for _, w := range (*q)[:n] {
		w.admitted <- admitted
	}
	*q = (*q)[n:]
	return n
}

// scheduler gives out turns on the processor. It works in rounds: wait until a processor is idle, and
// then start a little work from the queues. A turn is not given back. If its work blocks, as on another
// node or a database, the processor falls idle, and that starts the next round.
type scheduler struct {
	// congested is set while cheap requests arrive so fast that they would delay everything else.
	congested atomic.Bool
	// awaitIdle is called only by the goroutine that runs the rounds.
	awaitIdle func()

	mu     sync.Mutex
	queues [classCount]queue
	// resuming holds requests that have had a turn and need another. They are never shed.
	resuming queue
	// running is set while a goroutine runs the rounds, which is whenever anybody waits.
	running bool
	rounds  int
	// lastCostly is the class that last had the costly turn of a round.
	lastCostly Class
	// delayedAt is when a socket or a cheap request last waited for congestedDelay.
	delayedAt time.Time
}

func newScheduler() *scheduler {
	return &scheduler{awaitIdle: new(poller).awaitIdle}
}

// wait joins one of the scheduler's queues, and reports whether the request got a turn.
func (s *scheduler) wait(q *queue) bool {
	w := waiter{since: time.Now(), admitted: make(chan bool, 1)}
	s.mu.Lock()
	*q = append(*q, w)
	if !s.running {
		s.running = true
		go s.runRounds()
	}
	s.mu.Unlock()
	return <-w.admitted
}

func (s *scheduler) runRounds() {
	for more := true; more; {
		s.awaitIdle()
		s.mu.Lock()
		s.round(time.Now(), runtime.GOMAXPROCS(0))
		more = s.anyWaiting()
		s.running = more
		s.mu.Unlock()
	}
}

func (s *scheduler) anyWaiting() bool {
	for _, q := range s.queues {
		if len(q) > 0 {
			return true
		}
	}
	return len(s.resuming) > 0
}

// round sheds what has waited too long, and starts the most urgent of the rest.
func (s *scheduler) round(now time.Time, cores int) {
	s.rounds++
	for class := range classCount {
		s.shedOverdue(class, now)
	}
	room := cheapPerCore * cores
	for _, class := range [...]Class{Sale, Read} {
		q := &s.queues[class]
		if len(*q) > 0 && now.Sub((*q)[0].since) > congestedDelay {
			s.delayedAt = now
		}
		room -= q.answer(max(room, 1), true) // at least one, so that no class stands still
	}
	if room > 0 || s.rounds%costlyEvery == 0 {
		s.startCostly(max(cores/8, 1))
	}
}

func (s *scheduler) shedOverdue(class Class, now time.Time) {
	policy := &policies[class]
	q := &s.queues[class]
	for policy.maxWait > 0 && len(*q) > policy.shortQueue && now.Sub((*q)[0].since) > policy.maxWait {
		q.answer(1, false)
	}
}

// startCostly starts n turns of one costly class. The classes take it in turn, so that a flood of
// one leaves the others their share.
func (s *scheduler) startCostly(n int) {
	for range classCount - Watch {
		s.lastCostly++
		if s.lastCostly < Watch || s.lastCostly == classCount {
			s.lastCostly = Watch
		}
		q, turns := &s.queues[s.lastCostly], n
		switch {
		case s.lastCostly == Watch:
			turns *= cheapPerCore // an update costs what a read does
		case s.lastCostly == Batch && len(s.resuming) > 0:
			q = &s.resuming // finishing frees memory, and starting takes more
		}
		if q.answer(turns, true) > 0 {
			return
		}
	}
}

// probe keeps s.congested up to date until ctx ends. Cheap requests never block, so however many
// there are, few are in flight. Their backlog shows only in how long a ready socket waits.
func (s *scheduler) probe(ctx context.Context) {
	var poll poller
	for pace.Sleep(ctx, probeEvery) {
		began := time.Now()
		poll.awaitIdle()
		now := time.Now()
		s.mu.Lock()
		if now.Sub(began) > congestedDelay {
			s.delayedAt = now
		}
		s.congested.Store(now.Sub(s.delayedAt) < calmAfter)
		s.mu.Unlock()
	}
}
