package main

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/internal/testkit/process"
)

// readers keep asking whichever nodes a load balancer would offer.
type readers struct {
	// offered is read-locked for each request, so that a node is taken out between requests.
	offering sync.RWMutex
	offered  []string

	asked, failed atomic.Int64
	mu            sync.Mutex
	// longest is the longest that a reader went without a right answer.
	longest time.Duration
}

func (rs *readers) offer(bases []string) {
	rs.offering.Lock()
	defer rs.offering.Unlock()
	rs.offered = bases
}

// reading runs f while readers ask.
func (c *cluster) reading(bases []string, f func(*readers)) *readers {
	const count = 4
	rs, requests := &readers{offered: bases}, availability(c.queries(10_000))
	var done atomic.Bool
	together(count+1, func(worker int) {
		if worker == count {
			defer done.Store(true)
			f(rs)
			return
		}
		for i, last := worker, time.Now(); !done.Load(); i += count {
			rs.offering.RLock()
			_, err := requests[i%len(requests)].send(c.ctx, rs.offered[i/count%len(rs.offered)], http.StatusOK)
			rs.offering.RUnlock()
			rs.asked.Add(1)
			if err != nil {
				rs.failed.Add(1)
				continue
			}
			rs.mu.Lock()
			rs.longest = max(rs.longest, time.Since(last))
			last = time.Now()
			rs.mu.Unlock()
			time.Sleep(2 * time.Millisecond)
		}
	})
	return rs
}

func (c *cluster) remove(i int) *process.Node {
	n := c.members[i]
	c.members = slices.Delete(c.members, i, i+1)
	return n
}

func (b *bench) failover() {
	r := b.railway(1, b.Tickets)
	c := r.serve(3).settled()
	r.withWrites(func() {
		c.killings()
		c.reshapings()
		c.add()
		for _, base := range c.settled().bases() {
			r.checkAnswers(base, 1000)
		}
	})
	for _, base := range c.settled().bases() {
		r.checkAnswers(base, 1000)
	}
	fmt.Println("  1000 random answers from each of three nodes equal SQL, under writes and again afterwards")
}

// killings kills a node in each round, and times the cluster's recovery.
func (c *cluster) killings() {
	var pauses, flows, mended, failed series
	for round := range 2 * min(c.Rounds, 3) {
		listener := must(c.status(c.members[0].URL)).Sources[0].Leader
		victim := c.remove(slices.IndexFunc(c.members, func(n *process.Node) bool { return (n.Spec.Cluster == listener) == (round%2 == 0) }))
		wide := batches(c.queries(10))[0].body
		rs := c.reading(c.bases(), func(*readers) {
			killed := time.Now()
			c.killAndRetire(victim)
			c.reach(c.mark(), wide)
			if round%2 == 0 { // the victim was the listener
				flows = append(flows, time.Since(killed).Seconds())
			}
			c.settled()
			mended = append(mended, time.Since(killed).Seconds())
		})
		pauses = append(pauses, rs.longest.Seconds())
		failed = append(failed, float64(rs.failed.Load()))
		c.add()
		c.settled()
	}
	fmt.Println("\nkill -9 of one of three nodes, the listener every other time, with writes")
	report("longest wait for an answer from the others, s", pauses...)
	report("failed requests", failed...)
	report("changes flow again after the listener's death, s", flows...)
	report("two copies are back, s", mended...)
}

// reshapings counts the requests that fail while nodes are restarted, added and removed.
func (c *cluster) reshapings() {
	retire := func(rs *readers) *process.Node {
		n := c.remove(0)
		rs.offer(c.bases())
		check(n.Terminate())
		return n
	}
	admit := func(rs *readers) {
		check(c.members[len(c.members)-1].AwaitReady(c.ctx))
		rs.offer(c.bases())
	}
	tell := func(name string, f func(*readers)) {
		began := time.Now()
		rs := c.reading(c.settled().bases(), f)
		fmt.Printf("  %s: %d of %d requests failed, in %.0f s\n", name, rs.failed.Load(), rs.asked.Load(), time.Since(began).Seconds())
	}
	tell("rolling restart", func(rs *readers) {
		for range len(c.members) {
			spec := retire(rs).Spec
			c.members = append(c.members, must(process.Start(spec)))
			admit(rs)
		}
		c.settled()
	})
	tell("from 3 nodes to 5 to 2", func(rs *readers) {
		for len(c.members) < 5 {
			c.add()
			admit(rs)
		}
		for c.settled(); len(c.members) > 2; {
			retire(rs)
		}
		c.settled()
	})
}
