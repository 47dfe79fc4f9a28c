package limit

import (
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
)

// enqueue adds n waiters to a queue, and returns a function that counts their answers so far.
func enqueue(q *queue, n int, since time.Time) func() (admitted, shed int) {
	answers := make(chan bool, n)
	for range n {
		*q = append(*q, waiter{since: since, admitted: answers})
	}
	counts := map[bool]int{}
	return func() (int, int) {
		for len(answers) > 0 {
			counts[<-answers]++
		}
		return counts[true], counts[false]
	}
}

func requireAnswers(t *testing.T, answers func() (int, int), admitted, shed int) {
	t.Helper()
	gotAdmitted, gotShed := answers()
	require.Equal(t, [2]int{admitted, shed}, [2]int{gotAdmitted, gotShed}, "admitted and shed")
}

func TestRoundsStartTheMostUrgentWorkAndStarveNone(t *testing.T) {
	var s scheduler
	now := time.Now()
	searches := enqueue(&s.queues[Search], 10, now)
	batches := enqueue(&s.queues[Batch], 10, now)
	resuming := enqueue(&s.resuming, 1, now)
	reads := enqueue(&s.queues[Read], 1000, now)
	sales := enqueue(&s.queues[Sale], cheapPerCore, now)

	s.round(now, 1)
	requireAnswers(t, sales, cheapPerCore, 0)
	requireAnswers(t, reads, 1, 0)
	requireAnswers(t, searches, 0, 0)

	for s.rounds < 2*costlyEvery {
		s.round(now, 1)
	}
	requireAnswers(t, reads, 1+(2*costlyEvery-1)*cheapPerCore, 0)
	requireAnswers(t, searches, 1, 0)
	requireAnswers(t, resuming, 1, 0)
	requireAnswers(t, batches, 0, 0)

	for s.anyWaiting() {
		s.round(now, 1)
	}
	requireAnswers(t, batches, 10, 0)
}

func TestOnlyALongQueueThatHasWaitedIsShed(t *testing.T) {
	var s scheduler
	now := time.Now()
	longAgo := now.Add(-time.Minute)
	benchmark := enqueue(&s.queues[Read], 256, longAgo)
	watchers := enqueue(&s.queues[Watch], 5000, longAgo)
	flood := enqueue(&s.queues[Search], 500, longAgo)
	burst := enqueue(&s.queues[Search], 500, now)
	for s.anyWaiting() {
		s.round(now, 2)
	}
	requireAnswers(t, benchmark, 256, 0)
	requireAnswers(t, watchers, 5000, 0)
	requireAnswers(t, flood, 0, 500)
	requireAnswers(t, burst, 500, 0)
}

func TestAFullBudgetCutsOffTheSlowestCallers(t *testing.T) {
	b := budget{size: 100}
	now := time.Now()
	var cutOff []int
	readers := make([]holding, 3)
	for i := range readers {
		fits := b.resize(&readers[i], 30, now)
		require.True(t, fits)
		b.beginTransfer(&readers[i], now, func() { cutOff = append(cutOff, i) })
	}
	var next holding
	fits := b.resize(&next, 50, now)
	require.False(t, fits, "the readers have only just begun")
	require.Empty(t, cutOff)

	fits = b.resize(&next, 50, now.Add(transferGrace))
	require.True(t, fits)
	require.Equal(t, []int{0, 1}, cutOff)
	for i := range readers {
		b.endTransfer(&readers[i])
		b.resize(&readers[i], 0, now)
	}
	require.EqualValues(t, 50, b.inUse())

	fits = b.resize(&next, 500, now)
	require.True(t, fits, "a request that is alone has room")
}

func TestAFloodOfSearchesIsShedWhileGatesEnter(t *testing.T) {
	a := NewAdmission(prometheus.NewRegistry())
	idle := make(chan struct{})
	a.scheduler.awaitIdle = func() { <-idle } // a processor that is never idle
	maxInFlight := policies[Search].maxInFlight
	var flood sync.WaitGroup
	enter := func(class Class) error {
		var pass Pass
		defer pass.Leave()
		return a.Enter(t.Context(), &pass, class, false)
	}
	for range maxInFlight {
		flood.Go(func() { _ = enter(Search) })
	}
	require.Eventually(t, func() bool { return a.inFlight[Search].Load() == maxInFlight }, time.Minute, time.Millisecond)
	require.Nil(t, a.Shedding())

	require.Equal(t, &OverloadError{Cause: tooMany}, enter(Search))
	for _, class := range []Class{Health, Gate, Control, Sale, Read} {
		require.NoError(t, enter(class), class)
	}
	require.Equal(t, []Shed{{Search, 1}}, a.Shedding())
	require.Nil(t, a.recent.list(time.Now().Add(SheddingWindow)))

	close(idle)
	flood.Wait()
	require.Zero(t, a.inFlight[Search].Load())
	require.Zero(t, a.public.inUse())
}

func TestThePollerWaitsForItsPipe(t *testing.T) {
	var p poller
	for range 100 {
		require.NoError(t, p.awaitPoll())
	}
}
