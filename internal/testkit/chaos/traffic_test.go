package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	readEvery = 20 * time.Millisecond
	// maxWaiting bounds the requests that a frozen node may hold.
	maxWaiting = 200

	queries, writersPerSource, passengersPerWriter = 8, 2, 6
)

// question is an availability query with the rides that it must show, or else a passenger's lookup.
type question struct {
	query     workload.Query
	rides     []timetable.Ride
	passenger int
}

type mode string

const (
	plain      mode = "plain"
	consistent mode = "consistent"
	after      mode = "after"
	// fresh allows an answer to be no older than tightStaleness.
	fresh mode = "fresh"
)

// answer is the body of a 200, of either kind.
type answer struct {
	workload.Answer
	Tickets []struct {
		ID rail.TicketID `json:"id"`
	} `json:"tickets"`
}

// exchange is one request and what came of it.
type exchange struct {
	*question
	mode mode
	host string
	// awaited is the position that a request of mode after named.
	awaited string
	// floor is the moment up to which the request demanded every commit.
	floor, sent, arrived time.Time
	reply                testcluster.Reply
	answer               answer
	err                  error
	// excused is set if the connection broke because the node was being stopped, or was frozen
	// for longer than it waits for headers.
	excused bool
}

// traffic is the writers, the readers and all that they saw.
type traffic struct {
	*cluster
	seed              uint64
	searches, lookups []*question
	writers           []*writer
	runs              map[rail.RunID]*history
	people            map[int]*history
	// allowedCounts yields what a ride may show in a reply that must reflect every commit up to floor.
	allowedCounts func(ride timetable.Ride, floor, arrived time.Time) iter.Seq[map[string]int]
	// modes are what the readers draw from.
	modes []mode
	// exports counts the imports that gave the trips new ids.
	exports atomic.Int64
	// losses are the periods whose commits a failover may have lost.
	losses []period

	mu        sync.Mutex
	exchanges []*exchange
}

func newTraffic(c *cluster, seed uint64) *traffic {
	tr := &traffic{cluster: c, seed: seed, runs: map[rail.RunID]*history{}, people: map[int]*history{}}
	tr.modes = []mode{plain, plain, consistent}
	tr.allowedCounts = tr.countsInHistory
	for source := range rail.Source(sources) {
		c.Exec(source, `CREATE TABLE public.writers (number int PRIMARY KEY, commits int NOT NULL)`)
	}
	for number := range sources * writersPerSource {
		w := &writer{traffic: tr, number: number, pool: c.Store.Sources[number/writersPerSource].Pool.Pool, random: rand.New(rand.NewPCG(seed, uint64(number)))}
		for range passengersPerWriter {
			passenger := len(tr.people)
			tr.people[passenger], w.passengers = newHistory(), append(w.passengers, passenger)
			tr.lookups = append(tr.lookups, &question{passenger: passenger})
		}
		tr.writers = append(tr.writers, w)
	}
	var taken [sources]int
	for random := rand.New(rand.NewPCG(seed, 0)); len(tr.searches) < queries || min(taken[0], taken[1]) < writersPerSource; {
		q := tr.search(workload.Draw(random, c.Timetable, c.First+1, 1)) // tomorrow, so that no train leaves meanwhile
		if len(q.rides) > 0 {
			tr.searches = append(tr.searches, q)
		}
		for _, ride := range q.rides {
			if tr.runs[ride.Run] == nil {
				w := tr.writers[int(ride.Source)*writersPerSource+taken[ride.Source]%writersPerSource]
				tr.runs[ride.Run], w.own = newHistory(), append(w.own, ride.Run)
				taken[ride.Source]++
			}
		}
	}
	return tr
}

func (tr *traffic) search(query workload.Query) *question {
	from, err := tr.Timetable.Place(query.From)
	require.NoError(tr.t, err)
	to, err := tr.Timetable.Place(query.To)
	require.NoError(tr.t, err)
	return &question{query: query, rides: tr.Timetable.Rides(nil, from, to, tr.First+1)}
}

// start runs the writers and readers until stop, which may be called again.
func (tr *traffic) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var all sync.WaitGroup
	for _, w := range tr.writers {
		all.Go(func() { w.run(ctx) })
	}
	kinds := [][]*question{tr.searches, tr.searches}
	if len(tr.lookups) > 0 {
		kinds = append(kinds, tr.lookups)
	}
	all.Go(func() {
		waiting := make(chan struct{}, maxWaiting)
		for random := rand.New(rand.NewPCG(tr.seed, 1<<32)); pace.Sleep(ctx, readEvery); {
			q := pick(random, pick(random, kinds))
			first, second, m := pick(random, tr.hosts), pick(random, tr.hosts), pick(random, tr.modes)
			waiting <- struct{}{}
			all.Go(func() {
				// A position from one node must hold on any other.
				if e := tr.ask(first, q, m, nil); e != nil && e.reply.Status == http.StatusOK && m == consistent {
					tr.ask(second, q, after, &e.answer)
				}
				<-waiting
			})
		}
	})
	stop = func() { cancel(); all.Wait() }
	tr.t.Cleanup(stop)
	return stop
}

// askEverything puts each question to each node, consistently.
func (tr *traffic) askEverything() {
	for _, h := range tr.running() {
		for _, questions := range [][]*question{tr.searches, tr.lookups} {
			for _, q := range questions {
				e := tr.ask(h, q, consistent, nil)
				require.Equal(tr.t, http.StatusOK, e.reply.Status, "%s: %v %s", h.name, e.err, e.reply.Body)
			}
		}
	}
}

// ask records one exchange. It returns nil if the host runs no node.
func (tr *traffic) ask(h *host, q *question, m mode, earlier *answer) *exchange {
	l := h.life.Load()
	if l == nil {
		return nil
	}
	e := &exchange{question: q, mode: m, host: h.name, sent: time.Now()}
	freezesBefore := l.longFreezes.Load()
	var demand string
	switch m {
	case consistent:
		demand, e.floor = "consistent=true", e.sent
	case fresh:
		demand = "max_staleness=" + tightStaleness.String()
	case after:
		demand, e.floor = "after="+earlier.Position, earlier.AsOf
		e.awaited = earlier.Position
	}
	if q.rides != nil {
		e.reply, e.err = send(http.MethodGet, l.URL+q.query.Path()+"&"+demand, "", nil)
	} else {
		document, _ := simulate.Passenger(q.passenger)
		body, _ := json.Marshal(map[string]string{"id_type": document.Type, "id_number": document.Number}) // of strings, so it cannot fail
		e.reply, e.err = send(http.MethodPost, l.URL+"/v1/tickets/lookup?"+demand, tr.Keys[state.RoleGate], body)
	}
	e.arrived = time.Now()
	hungUp := errors.Is(e.err, syscall.ECONNRESET) || errors.Is(e.err, io.EOF)
	droppedAfterFreeze := hungUp && l.longFreezes.Load() > freezesBefore
	e.excused = e.err != nil && l.ending.Load() || droppedAfterFreeze
	if e.reply.Status == http.StatusOK {
		e.err, e.reply.Body = json.Unmarshal(e.reply.Body, &e.answer), nil
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.exchanges = append(tr.exchanges, e)
	return e
}

// client opens a connection for each request, so that none outlives the node it was opened to.
var client = &http.Client{Timeout: testcluster.Patience, Transport: &http.Transport{DisableKeepAlives: true}}

func send(method, url, key string, body []byte) (reply testcluster.Reply, err error) {
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := client.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return reply, err
	}
	return testcluster.Reply{Status: response.StatusCode, Header: response.Header, Body: body}, nil
}
