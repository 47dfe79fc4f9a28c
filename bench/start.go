package main

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"time"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/replica"
	"github.com/seatgrid/seatgrid/internal/state"
)

// sources is how many the start and lookup suites spread their tickets over.
const sources = 3

// start measures cold starts and memory, and how both and the query rate grow with the tickets.
func (b *bench) start() {
	var (
		clusters []*cluster
		rates    []contender
	)
	for _, tickets := range []int{2 * b.Tickets, 2 * b.Tickets / 10} {
		r := b.railway(sources, tickets)
		c := r.serve(0)
		c.coldStarts()
		c.memory()
		clusters = append(clusters, c)
	}
	for _, c := range clusters {
		c.add()
		l := b.load(availability(c.queries(drawn)))
		l.rate(c.settled().bases()...)
		c.checkAnswers(c.bases()[0], checked)
		rates = append(rates, contender{fmt.Sprint(c.tickets, " tickets"), func() float64 { return l.rate(c.bases()...) }})
	}
	alternate("availability on one node: requests/s", b.Rounds, rates...)
}

func (c *cluster) coldStarts() {
	var resident series
	boot := func() float64 {
		defer c.kill()
		c.exec(`TRUNCATE seatgrid.nodes`)
		took := seconds(func() {
			c.add()
			c.await(20*time.Millisecond, func() error {
				_, err := request{path: "/readyz"}.send(c.ctx, c.members[0].URL, http.StatusOK)
				return err
			})
		})
		_, megabytes := c.usage()
		resident = append(resident, megabytes)
		return took
	}
	times := alternate(fmt.Sprintf("cold start of one node, %d tickets in %d sources: seconds", c.tickets, sources), min(c.Rounds, 3),
		contender{"COPY to nowhere, sources in parallel", func() float64 {
			return seconds(func() {
				together(sources, func(i int) {
					conn := must(c.store.Sources[i].Pool.Acquire(c.ctx))
					defer conn.Release()
					must(conn.Conn().PgConn().CopyTo(c.ctx, io.Discard, `COPY seatgrid.tickets TO STDOUT`))
				})
			})
		}},
		contender{"first start, from the tables", func() float64 {
			c.forgetStream()
			return boot()
		}},
		contender{"later start, from a checkpoint", boot},
	)
	report("first start ÷ COPY", times[1].over(times[0])...)
	report("later start ÷ COPY", times[2].over(times[0])...)
	report("resident MB when ready", resident...)
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// memory loads one copy of everything into this process, and weighs it with and without its index.
func (c *cluster) memory() {
	bySource := make([]grid.SourceCopies, sources)
	empty := heapBytes()
	for i, source := range c.store.Sources {
		c.scratch(rail.Source(i), &bySource[i], must(state.JournalOf(source).Head(c.ctx)))
	}
	whole := heapBytes()
	runs, tickets := 0, 0
	for i := range bySource {
		bySource[i].Update(func(copies *grid.Copies) {
			for p := range copies {
				runs += replica.Runs(&copies[p]).Len()
				tickets += replica.Index(&copies[p]).Len()
				*replica.Index(&copies[p]) = index.Table{}
			}
		})
	}
	seats := heapBytes()
	runtime.KeepAlive(bySource)
	report(fmt.Sprintf("heap MB for the seats of %d runs, one copy", runs), (seats-empty)/1e6)
	report(fmt.Sprintf("heap bytes for each of %d indexed tickets, one copy", tickets), (whole-seats)/float64(tickets))
}
