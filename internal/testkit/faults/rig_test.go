// Package faults_test provokes, on a real Postgres, the faults that change capture is known for.
// Each test ends with the grid equal to SQL, or with an error that names the cause.
package faults_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/proxy"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more can run than there are cores. The command line still wins.
	if err := flag.Set("test.parallel", fmt.Sprint(max(4, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err)
	}
	pgtest.Main(m)
}

// passengers is how many people the rig sells to, and looks up.
const passengers = 3

// rig is a cluster whose last source is the one that suffers.
type rig struct {
	*testcluster.Cluster
	t      *testing.T
	source *source.DB
	server *postgres.Server // nil on the shared one
	// run is the one that sell fills, seat by seat, and other is a second run of its source.
	run, other rail.RunID
	sold       rail.Seat
}

// prepare starts no node.
func prepare(t *testing.T, o testcluster.Options) *rig {
	t.Helper()
	o.Days = max(o.Days, 1)
	r := &rig{Cluster: testcluster.Prepare(t, o), t: t}
	r.source = r.Store.Sources[len(r.URLs)-1]
	runs := r.runsOf(r.source.Number)
	r.run, r.other = runs[0], runs[1]
	return r
}

func (r *rig) runsOf(source rail.Source) (runs []rail.RunID) {
	for i := range r.Timetable.Trips {
		if trip, run := r.Run(timetable.TripIndex(i), 0); trip.Source == source && len(trip.Calls) > 2 {
			runs = append(runs, run)
		}
	}
	return runs
}

func shared(t *testing.T) *rig { return prepare(t, testcluster.Options{}) }

// private has a server of its own, to restart, misconfigure or hold up.
func private(t *testing.T, settings map[string]string) *rig {
	server := pgtest.Server(t, pgtest.Options{Settings: settings})
	r := prepare(t, testcluster.Options{URLs: []string{server.URL("postgres")}})
	r.server = server
	return r
}

func (r *rig) start(nodes int) *rig {
	r.t.Helper()
	for range nodes {
		r.AddNode()
	}
	r.AwaitHealthy()
	return r
}

// proxied sends the nodes that start from now on through a proxy.
func (r *rig) proxied() *proxy.Proxy {
	direct, err := url.Parse(r.URLs[0])
	require.NoError(r.t, err)
	p, err := proxy.Start("127.0.0.1:0", direct.Host)
	require.NoError(r.t, err)
	r.t.Cleanup(p.Close)
	r.URLs = []string{p.URL(r.URLs[0])}
	return p
}

// connect opens a session of its own, as a pooled one may have died with its server.
func (r *rig) connect() *pgx.Conn {
	r.t.Helper()
	conn, err := pgx.Connect(r.t.Context(), r.source.Pool.Config().ConnString())
	require.NoError(r.t, err)
	r.t.Cleanup(func() { source.Hangup(conn.PgConn()) })
	return conn
}

func (r *rig) exec(sql string, arguments ...any) {
	r.t.Helper()
	r.Exec(r.source.Number, sql, arguments...)
}

func (r *rig) on(conn *pgx.Conn, sql string, arguments ...any) {
	r.t.Helper()
	_, err := conn.Exec(r.t.Context(), sql, arguments...)
	require.NoError(r.t, err)
}

func value[T any](t require.TestingT, r *rig, sql string, arguments ...any) (v T) {
	require.NoError(t, r.source.Pool.QueryRow(r.t.Context(), sql, arguments...).Scan(&v))
	return v
}

// await waits until a query yields true.
func (r *rig) await(sql string, arguments ...any) {
	r.t.Helper()
	testcluster.Await(r.t, func(t *assert.CollectT) { require.True(t, value[bool](t, r, sql, arguments...), sql) })
}

func (r *rig) migrate() {
	r.t.Helper()
	require.NoError(r.t, source.Migrate(r.t.Context(), pgtest.URLs(r.Store)))
}

func (r *rig) nextSale() testcluster.Sale {
	r.sold++
	return testcluster.Sale{Run: r.run, Seat: r.sold - 1, From: 1, To: 2, Passenger: int(r.sold) % passengers}
}

func (r *rig) sell() rail.TicketID {
	r.t.Helper()
	return r.Sell(r.nextSale())
}

func (r *rig) sellOn(conn *pgx.Conn) (id rail.TicketID) {
	r.t.Helper()
	require.NoError(r.t, conn.QueryRow(r.t.Context(), testcluster.InsertTicket, r.TicketArguments(r.nextSale())...).Scan(&id))
	return id
}

// repeat calls f over and over, and lets the last call finish when it is stopped.
func (r *rig) repeat(f func()) (stop func()) {
	var (
		stopped atomic.Bool
		running sync.WaitGroup
	)
	running.Go(func() {
		for ; !stopped.Load(); time.Sleep(time.Millisecond) {
			f()
		}
	})
	stop = func() {
		stopped.Store(true)
		running.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

// agrees requires a node's consistent answers to equal SQL, or returns why it gave none.
func (r *rig) agrees(n *node.Node) error {
	r.t.Helper()
	ctx := r.t.Context()
	for _, run := range []rail.RunID{r.run, r.other} {
		q := r.Query(run, 1, 2)
		answer, err := workload.Ask(ctx, n.URL+q.Path()+"&consistent=true")
		if refusal, ok := errors.AsType[*workload.StatusError](err); ok && refusal.Status == http.StatusServiceUnavailable {
			return err
		}
		require.NoError(r.t, err)
		want, err := workload.Expect(ctx, r.Store, r.Timetable, q, rail.InstantOf(r.Now()))
		require.NoError(r.t, err)
		require.NoError(r.t, workload.Compare(answer, want))
	}
	for i := range passengers {
		document, _ := simulate.Passenger(i)
		if _, err := r.findsTickets(n, document); err != nil {
			return err
		}
	}
	return nil
}

// findsTickets is agrees for one passenger. It returns how many tickets they have.
func (r *rig) findsTickets(n *node.Node, document rail.Document) (int, error) {
	r.t.Helper()
	type ticket struct {
		ID          int64
		TripID      string `json:"trip_id"`
		Coach, Seat int
		Status      string
	}
	reply := testcluster.Call(r.t, http.MethodPost, n.URL+"/v1/tickets/lookup?consistent=true", r.Keys[state.RoleGate],
		map[string]string{"id_type": document.Type, "id_number": document.Number})
	if reply.Status == http.StatusServiceUnavailable {
		return 0, errors.New(string(reply.Body))
	}
	var want []ticket
	for _, source := range r.Store.Sources {
		rows, _ := source.Pool.Query(r.t.Context(), `
			SELECT id, trip_id, coach, seat, status FROM seatgrid.tickets
			WHERE (id_type, id_number) = ($1, $2) AND status IN ('held', 'paid', 'collected', 'entered', 'exited')`, document.Type, document.Number)
		var err error
		want, err = pgx.AppendRows(want, rows, pgx.RowToStructByPos[ticket])
		require.NoError(r.t, err)
	}
	require.ElementsMatch(r.t, want, testcluster.Decode[struct{ Tickets []ticket }](r.t, reply, http.StatusOK).Tickets)
	return len(want), nil
}

// persist repeats a step that may be refused, but must never be wrong, until it is not refused.
func (r *rig) persist(step func() error) {
	r.t.Helper()
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		err := step()
		if err == nil {
			return
		}
		require.Less(r.t, time.Since(began), testcluster.Patience, "still refused: %v", err)
	}
}

// answers waits for every node to answer. One answer that differs from SQL fails the test.
func (r *rig) answers() {
	r.t.Helper()
	for _, n := range r.Nodes {
		r.persist(func() error { return r.agrees(n) })
	}
}

// settles is answers, and then requires every copy of every run and of the index to equal Postgres.
func (r *rig) settles() {
	r.t.Helper()
	r.answers()
	r.AwaitHealthy()
	r.RequireVerified(r.t)
}

// refuses waits until no node is ready and each names a cause, with no wrong answer on the way.
func (r *rig) refuses(cause string) {
	r.t.Helper()
	for _, n := range r.Nodes {
		r.persist(func() error {
			refusal := r.agrees(n)
			reply := testcluster.Call(r.t, http.MethodGet, n.URL+"/readyz", "", nil)
			var problem struct{ Detail string }
			if refusal == nil || reply.Status != http.StatusServiceUnavailable || json.Unmarshal(reply.Body, &problem) != nil {
				return errors.New("the node still answers")
			}
			if !strings.Contains(problem.Detail, cause) {
				return fmt.Errorf("%q does not name %q", problem.Detail, cause)
			}
			return nil
		})
	}
}

// snapshots returns how often the journal has started afresh.
func (r *rig) snapshots() int {
	return value[int](r.t, r, `SELECT count(*) FROM seatgrid.checkpoints WHERE base`)
}

func (r *rig) epoch() int { return value[int](r.t, r, `SELECT epoch FROM seatgrid.listener`) }

// transaction is one of the journal's, or a part of one.
type transaction struct {
	at      rail.Position
	changes int
	sold    []rail.TicketID // the first few
}

// journal returns the transactions that changed something, once it holds all that is committed.
func (r *rig) journal() (transactions []transaction, err error) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), testcluster.Patience)
	defer cancel()
	now, err := (&source.Barrier{Source: r.source}).Position(ctx)
	require.NoError(r.t, err)
	checkpoints, err := state.JournalOf(r.source).Checkpoints(ctx)
	require.NoError(r.t, err)
	var change cdc.Change
	err = cdc.Follow(ctx, r.source, checkpoints[0].Position, func(at rail.Position, changes cdc.Changes) error {
		if now.Before(at) {
			return cdc.ErrStop
		}
		each := transaction{at: at}
		err := changes.Each(&change, func(c *cdc.Change) {
			if each.changes++; c.Op == cdc.InsertTicket && each.changes <= 5000 {
				each.sold = append(each.sold, c.After.ID)
			}
		})
		if each.changes > 0 {
			transactions = append(transactions, each)
		}
		return err
	})
	return transactions, err
}

// requireJournal requires an unbroken journal that has exactly these sales, in this order.
func (r *rig) requireJournal(want ...rail.TicketID) {
	r.t.Helper()
	transactions, err := r.journal()
	require.NoError(r.t, err)
	var sold []rail.TicketID
	for _, each := range transactions {
		sold = slices.Concat(sold, each.sold)
	}
	require.Equal(r.t, want, sold)
}
