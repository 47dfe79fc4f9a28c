package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

const (
	// drawn is how many random queries a load has. Their runs do not fit the processor's caches.
	drawn     = 200_000
	batchSize = 200
	// checked is how many of a server's answers are compared with SQL.
	checked = 300
)

// race is the servers and requests of the query suite.
type race struct {
	*cluster
	peers         map[peerKind]string
	single, batch *load
	wires         [][]byte // the single requests as HTTP/1.1 bytes, for the open loop
}

func (b *bench) query() {
	r := b.railway(1, b.Tickets)
	queries := r.queries(drawn)
	requests := availability(queries)
	q := &race{cluster: r.serve(1).settled(), peers: map[peerKind]string{}, single: b.load(requests), batch: b.load(batches(queries))}
	for _, request := range requests {
		q.wires = append(q.wires, request.wire())
	}
	q.batch.connections = 8
	if !b.NoPeers {
		q.peers = r.countPeers()
	}
	for _, base := range q.peers {
		r.checkAnswers(base, checked)
	}
	size := b.meanSize(q.bases()[0], requests, http.StatusOK)
	fmt.Printf("\n%d tickets; an answer is %d bytes on average\n", r.tickets, size)
	for _, kind := range []peerKind{ceiling, tunedCeiling} {
		q.peers[kind] = b.peer(peerSpec{Kind: kind, Size: size})
	}
	for _, base := range slices.Concat(q.bases(), slices.Collect(maps.Values(q.peers))) {
		q.single.rate(base) // each builds its ride index on first use
	}
	for _, nodes := range []int{1, 3} {
		for len(q.members) < nodes {
			q.add()
		}
		q.single.rate(q.settled().bases()...)
		q.compare(fmt.Sprintf("%d node(s), idle", nodes))
		r.withWrites(func() { q.compare(fmt.Sprintf("%d node(s), with writes", nodes)) })
		for _, base := range q.settled().bases() {
			r.checkAnswers(base, checked)
		}
	}
}

func batches(queries []workload.Query) (requests []request) {
	for some := range slices.Chunk(queries, batchSize) {
		requests = append(requests, batchOf(some))
	}
	return requests
}

func batchOf(queries []workload.Query) request {
	return request{path: "/v1/availability/batch", body: must(json.Marshal(map[string][]workload.Query{"queries": queries}))}
}

// against measures seatgrid, then each of the peers that exist with seatgrid's nodes stopped.
func (q *race) against(title string, measure func(bases ...string) float64, kinds ...peerKind) []series {
	contenders := []contender{{"seatgrid", func() float64 { return measure(q.settled().bases()...) }}}
	for _, kind := range kinds {
		if base, ok := q.peers[kind]; ok {
			contenders = append(contenders, contender{string(kind), func() (result float64) {
				q.paused(func() { result = measure(base) })
				return result
			}})
		}
	}
	return alternate(title, q.Rounds, contenders...)
}

func (q *race) compare(setting string) {
	rates := q.against("availability, "+setting+": requests/s", q.single.rate, ceiling, tunedCeiling, redisCounts, postgresCounts)
	if len(q.members) > 1 {
		return
	}
	q.against("batch availability, "+setting+": queries/s, beside the ceiling's requests/s", func(bases ...string) float64 {
		if bases[0] == q.peers[ceiling] {
			return q.single.rate(bases...)
		}
		return batchSize * q.batch.rate(bases...)
	}, ceiling)
	half := rates[0].quantile(0.5) / 2
	q.against(fmt.Sprintf("p99 in ms at %.0f requests/s, open loop, %s", half, setting), func(bases ...string) float64 {
		return q.openLoop(bases[0], q.wires, half).quantile(0.99)
	}, ceiling, redisCounts, postgresCounts)
}

// nodes measures what fan-out costs: the nodes' own CPU time for each query.
func (b *bench) nodes() {
	r := b.railway(1, b.Tickets)
	queries := r.queries(drawn)
	c := r.serve(0)
	single := b.load(availability(queries))
	batch := b.load(batches(queries))
	batch.connections = 9
	fmt.Println("\nCPU microseconds a query, summed over the nodes")
	for _, nodes := range []int{1, 3, 6, 9} {
		for len(c.members) < nodes {
			c.add()
		}
		batch.rate(c.settled().bases()...)
		cost := func(l *load, size float64) (micros series) {
			for range b.Rounds {
				before, _ := c.usage()
				served := size * l.rate(c.bases()...) * b.Round.Seconds()
				after, _ := c.usage()
				micros = append(micros, (after-before)/served*1e6)
			}
			return micros
		}
		report(fmt.Sprintf("%d node(s), one query a request", nodes), cost(single, 1)...)
		report(fmt.Sprintf("%d node(s), in batches", nodes), cost(batch, batchSize)...)
		r.checkAnswers(c.bases()[nodes-1], checked)
	}
}
