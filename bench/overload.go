package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"

	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	// overloadFactor is how many times its peak rate the node is offered.
	overloadFactor = 10
	// floodConnections bounds a flood. A request that is due while all of them wait is sent late, or never.
	floodConnections = 4000
	// peakConnections keeps every core busy, and is too few to be shed.
	peakConnections = 8
	// stalledReaders is how many callers ask for a large reply and never read it.
	stalledReaders = 1000
	// memoryLimit is what a node sets for itself in a container of 1.5 GB.
	memoryLimit = "GOMEMLIMIT=1350000000"
)

// publicLoad is requests of one kind.
type publicLoad struct {
	name     string
	requests []request
}

// overload floods one node with each kind of public request, and then with callers that never read.
func (b *bench) overload() {
	r := b.railway(1, b.Tickets)
	c := r.serve(0)
	c.add(memoryLimit)
	c.settled()
	widest := c.widestQuery()
	journeys := generate(2000, func() request {
		q := c.queries(1)[0]
		q.To = c.tt.Stations[c.anyStation()].ID
		return request{path: "/v1/journeys?seats=1&" + c.betweenCities(q).Parameters()}
	})
	longest := slices.MaxFunc(c.tt.Trips, func(a, b timetable.Trip) int { return len(a.Calls) - len(b.Calls) })
	runPath := fmt.Sprintf("%s/%s", url.PathEscape(longest.ID), firstDay+1)
	run := request{path: "/v1/runs/" + runPath}
	wideBatch := batchOf(slices.Repeat([]workload.Query{widest}, 1334))
	unknown := 0
	unknownBatch := batchOf(generate(1334, func() workload.Query {
		unknown++
		return workload.Query{From: fmt.Sprint("nowhere ", unknown), To: widest.To, Date: widest.Date}
	}))

	gates := c.entryChecks(3000)
	for _, kind := range []publicLoad{
		{"journeys between cities", journeys},
		{"batches of 1,334 of the widest query", []request{wideBatch}},
		{"batches of 1,334 unknown places", []request{unknownBatch}},
		{"the longest run", []request{run}},
		{"the widest query", []request{{path: widest.Path()}}},
	} {
		c.flood(kind, &gates)
	}

	fmt.Printf("\n%d callers that never read, with %s\n", stalledReaders, memoryLimit)
	_, resident := c.usage()
	report("resident before, MB", resident)
	for _, kind := range []publicLoad{
		{"batch", []request{wideBatch}},
		{"run", []request{run}},
		{"journeys", journeys},
		{"availability", []request{{path: widest.Path()}}},
		{"watch", []request{{path: "/v1/availability/watch?" + widest.Parameters()}}},
		{"manifest", []request{{path: "/v1/manifests/" + c.fullestRun(), key: c.key}}},
	} {
		c.scoped(func() { c.stallReaders(kind) })
	}
	status := must(must(procfs.NewProc(c.members[0].PID())).NewStatus())
	report("the most that the node was ever resident, MB", float64(status.VmHWM)/1e6)
}

// fullestRun returns the end of the path of the run with most tickets.
func (c *cluster) fullestRun() string {
	var tripID, day string
	check(c.store.First().Pool.QueryRow(c.ctx, `
		SELECT trip_id, service_date::text FROM seatgrid.tickets GROUP BY 1, 2 ORDER BY count(*) DESC LIMIT 1`).Scan(&tripID, &day))
	return url.PathEscape(tripID) + "/" + day
}

// flood measures the peak rate of one kind of request, offers many times that, and meanwhile times
// gates and commits. It uses up some of the gate checks.
func (c *cluster) flood(kind publicLoad, gates *[]request) {
	base := c.bases()[0]
	c.await(time.Second, func() error { // until the last flood has drained, and what is built on first use exists
		_, err := kind.requests[0].send(c.ctx, base, http.StatusOK)
		return err
	})
	peak := c.offer(kind.requests, peakConnections, 0, c.Round/2).answered
	if peak == 0 {
		check(fmt.Errorf("%s: none was answered in time; give a longer --round", kind.name))
	}
	epoch := must(c.status(base)).Sources[0].Epoch
	probe := c.probe()
	var (
		rates              floodRates
		gateTimes, visible series
		over               atomic.Bool
	)
	together(3, func(task int) {
		if task == 0 {
			defer over.Store(true)
			rates = c.offer(kind.requests, floodConnections, overloadFactor*peak, c.Round)
			return
		}
		for !over.Load() {
			time.Sleep(10 * time.Millisecond)
			if task == 1 {
				visible = append(visible, milliseconds(probe.delay(base)))
			} else if len(*gates) > 0 {
				gateTimes = append(gateTimes, c.latencies(base, (*gates)[:1])...)
				*gates = (*gates)[1:]
			}
		}
	})
	fmt.Printf("\noverload by %s\n", kind.name)
	report("peak, answers/s", peak)
	report("sent, against the peak", rates.sent/peak)
	report("useful answers, against the peak", rates.answered/peak)
	reportLatency(fmt.Sprintf("gate admission, ms (%d checks)", len(gateTimes)), gateTimes)
	reportLatency(fmt.Sprintf("commit to visible, ms (%d commits)", len(visible)), visible)
	report("leases lost", float64(must(c.status(base)).Sources[0].Epoch-epoch))
}

// floodRates are requests a second.
type floodRates struct{ sent, answered float64 }

// offer sends requests at a rate, or as fast as they are answered if that is zero. Callers ignore Retry-After.
func (c *cluster) offer(requests []request, connections int, rate float64, length time.Duration) floodRates {
	var wires [][]byte
	for _, r := range requests {
		wires = append(wires, r.wire())
	}
	conns := generate(connections, c.dial)
	began := time.Now()
	ctx, cancel := context.WithTimeout(c.ctx, length)
	defer cancel()
	var taken, sent, answered atomic.Int64
	together(connections, func(i int) {
		conn := conns[i]
		defer conn.Close()
		check(conn.SetDeadline(began.Add(length)))
		in := bufio.NewReader(conn)
		for {
			n := taken.Add(1)
			if rate > 0 {
				select {
				case <-ctx.Done():
					return
				case <-time.After(time.Until(began.Add(time.Duration(float64(n) / rate * float64(time.Second))))):
				}
			}
			sent.Add(1)
			_, _ = conn.Write(wires[int(n)%len(wires)]) // the read reports a failure
			reply, err := http.ReadResponse(in, nil)
			if err != nil {
				return // the time is up
			}
			_, err = io.Copy(io.Discard, reply.Body)
			reply.Body.Close()
			if err == nil && reply.StatusCode == http.StatusOK {
				answered.Add(1)
			}
			if err != nil || reply.Close {
				return
			}
		}
	})
	return floodRates{sent: float64(sent.Load()) / length.Seconds(), answered: float64(answered.Load()) / length.Seconds()}
}

func (c *cluster) dial() net.Conn {
	return must(net.Dial("tcp", strings.TrimPrefix(c.bases()[0], "http://")))
}

// stallReaders has many callers send requests and read nothing, and reports the node's largest size meanwhile.
// Each sends several, since the kernel's buffers would swallow one small reply.
func (c *cluster) stallReaders(kind publicLoad) {
	const requestsEach = 8
	for i := range stalledReaders {
		conn := c.dial()
		c.cleanup(func() { conn.Close() })
		check(conn.(*net.TCPConn).SetReadBuffer(4 << 10))
		text := kind.requests[i%len(kind.requests)].wire()
		go func() {
			for range requestsEach {
				_, _ = conn.Write(text) // it fails once either side has closed
			}
		}()
	}
	var most float64
	for began := time.Now(); time.Since(began) < c.Round; time.Sleep(50 * time.Millisecond) {
		_, resident := c.usage()
		most = max(most, resident)
	}
	must(request{path: "/readyz"}.send(c.ctx, c.bases()[0], http.StatusOK))
	report(kind.name+": most resident, MB", most)
}
