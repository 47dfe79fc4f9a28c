package booking_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// racer is one order, and what its sender saw.
type racer struct {
	body
	id string // empty if it was refused by the precheck
	// sent and answered are ticks of a clock that all senders share.
	sent, answered int64
}

// send repeats an order on any node until one answers, as a sales channel would.
func (o *racer) send(ctx context.Context, client *http.Client, key string, number int, urls *atomic.Pointer[[]string]) error {
	content, err := json.Marshal(o.body)
	for try := number; err == nil; try++ {
		live := *urls.Load()
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, live[try%len(live)]+"/v1/orders", bytes.NewReader(content))
		request.Header.Set("Authorization", "Bearer "+key)
		request.Header.Set("Idempotency-Key", fmt.Sprint(number))
		if response, err := client.Do(request); err == nil {
			var reply struct{ ID, Code string }
			err := json.NewDecoder(response.Body).Decode(&reply)
			switch response.Body.Close(); {
			case err != nil || response.StatusCode == http.StatusServiceUnavailable:
			case reply.ID == "" && reply.Code != "sold_out":
				return fmt.Errorf("order %d: %s", number, reply.Code)
			default:
				o.id = reply.ID
				return nil
			}
		}
		pace.Sleep(ctx, 10*time.Millisecond)
		err = ctx.Err()
	}
	return err
}

func TestOrdersRaceWhileAllocatorsAreKilled(t *testing.T) {
	const orders, senders, kills, seats = 20_000, 64, 2, 1000
	r := start(t, 3, 1, "", nil)
	day, random, source := r.newDay(), rand.New(rand.NewPCG(6, 0)), r.Store.First()
	racers := make([]racer, orders)
	for i := range racers {
		from := 1 + random.IntN(4)
		racers[i].body = body{Legs: []leg{{"G1", day, from, from + 1 + random.IntN(5-from), "many"}}, Passengers: strangers(1 + random.IntN(4)/3)}
	}
	var urls atomic.Pointer[[]string]
	list := func() {
		var live []string
		for _, n := range r.Nodes {
			live = append(live, n.URL)
		}
		urls.Store(&live)
	}
	list()
	ctx, cancel := context.WithTimeout(t.Context(), 3*testcluster.Patience)
	var (
		sending     sync.WaitGroup
		next, clock atomic.Int64
		client      = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}
	)
	defer sending.Wait()
	defer cancel()
	for range senders {
		sending.Go(func() {
			for i := int(next.Add(1)) - 1; i < orders && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				racers[i].sent = clock.Add(1)
				assert.NoError(t, racers[i].send(ctx, client, r.Keys[state.RoleSales], i, &urls))
				racers[i].answered = clock.Add(1)
			}
		})
	}
	decided := func() int { return r.count(source, `SELECT coalesce(sum(orders), 0) FROM seatgrid.orders_out`) }
	queued := func() int { return r.count(source, `SELECT count(*) FROM seatgrid.orders WHERE status = 'queued'`) }
	for kill := range kills {
		before := decided()
		require.Eventually(t, func() bool { return decided() > before || kill > 0 && queued() == 0 }, testcluster.Patience, 2*time.Millisecond)
		r.Stop(r.allocator())
		t.Logf("killed the allocator with %d orders decided and %d queued", decided(), queued())
		list()
		r.AddNode()
		list()
	}
	sending.Wait()
	testcluster.Await(t, func(c *assert.CollectT) { assert.Zero(c, queued()) })

	accepted := map[string]*racer{}
	var refused []*racer
	for i := range racers {
		if o := &racers[i]; o.id == "" {
			refused = append(refused, o)
		} else {
			accepted[o.id] = o
		}
	}
	// Replay the queue in its order, on a model of its own.
	var taken [seats]uint8
	legsOf := func(o *racer) uint8 { return 1<<o.Legs[0].To - 1<<o.Legs[0].From }
	fits := func(o *racer) bool {
		free := 0
		for _, legs := range taken {
			if legs&legsOf(o) == 0 {
				free++
			}
		}
		return free >= len(o.Passengers)
	}
	var (
		id, status    string
		got           []int
		rows, tickets int
		latestSent    int64
	)
	query, _ := source.Pool.Query(ctx, `
		SELECT replace(id::text, '-', ''), status || reason, ARRAY(SELECT (coach - 5) * 100 + seat - 1 FROM seatgrid.tickets WHERE id = ANY (tickets))
		FROM seatgrid.orders ORDER BY number`)
	_, err := pgx.ForEachRow(query, []any{&id, &status, &got}, func() error {
		o := accepted[id]
		require.NotNil(t, o, "an order was queued, and its sender was told otherwise")
		latestSent, rows, tickets = max(latestSent, o.sent), rows+1, tickets+len(got)
		require.Less(t, latestSent, o.answered, "an order stands behind one that was sent after it had been accepted")
		if !fits(o) {
			require.Equal(t, "rejectedsold_out", status)
			return nil
		}
		require.Equal(t, "held", status, "there were seats at its turn")
		require.Len(t, got, len(o.Passengers))
		for _, seat := range got {
			require.Zero(t, taken[seat]&legsOf(o), "a seat-leg is sold twice")
			taken[seat] |= legsOf(o)
		}
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, len(accepted), rows, "an accepted order is lost")
	assert.Equal(t, tickets, r.liveTickets(racers[0].Legs[0]))
	for _, o := range refused {
		require.False(t, fits(o), "seats are left for an order that was refused")
	}
	t.Logf("%d orders queued, %d refused by the precheck, %d tickets", rows, len(refused), tickets)
	r.AwaitHealthy()
	r.RequireVerified(t)
}
