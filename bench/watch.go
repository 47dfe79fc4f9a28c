package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const watchers = 10_000

// watch holds many streams open on one node while tickets change.
func (b *bench) watch() {
	r := b.railway(1, b.Tickets)
	c := r.serve(1).settled()
	base := c.bases()[0]
	b.load(availability(r.queries(drawn))).rate(base) // so that the ride index is not counted below
	_, before := c.usage()
	var (
		opened, ended   sync.WaitGroup
		events, dropped atomic.Int64
	)
	b.cleanup(ended.Wait)
	for _, q := range r.queries(watchers) {
		conn := must(net.Dial("tcp", strings.TrimPrefix(base, "http://")))
		b.cleanup(func() { conn.Close() })
		must(conn.Write(request{path: "/v1/availability/watch?" + q.Parameters()}.wire()))
		opened.Add(1)
		ended.Go(func() {
			first := sync.OnceFunc(opened.Done)
			defer first()
			defer dropped.Add(1)
			for in := bufio.NewReader(conn); ; {
				line, err := in.ReadSlice('\n')
				if bytes.HasPrefix(line, []byte("id: ")) {
					events.Add(1)
					first()
				}
				if err != nil && !errors.Is(err, bufio.ErrBufferFull) || bytes.HasPrefix(line, []byte("event: problem")) {
					return
				}
			}
		})
	}
	opened.Wait()
	fmt.Printf("\n%d watchers on one node, with writes\n", watchers)
	p := c.probe()
	r.withWrites(func() {
		var delays series
		cpu, _ := c.usage()
		sent := events.Load()
		began := time.Now()
		for ; time.Since(began) < time.Duration(b.Rounds)*b.Round; time.Sleep(20 * time.Millisecond) {
			delays = append(delays, milliseconds(p.delay(base)))
		}
		cpuAfter, after := c.usage()
		report("answers sent a second", float64(events.Load()-sent)/time.Since(began).Seconds())
		report("cores that the node uses", (cpuAfter-cpu)/time.Since(began).Seconds())
		report("resident MB without watchers", before)
		report("resident MB with them", after)
		reportLatency("commit to visible for a plain query meanwhile, ms", delays)
	})
	if n := dropped.Load(); n > 0 {
		check(fmt.Errorf("%d streams failed", n))
	}
}
