package node_test

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/demo/sample"
	"github.com/seatgrid/seatgrid/internal/replica"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestTheWindowRollsByItself(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Nodes: 2, Sources: 2, Days: 2})
	trip, run := c.Run(0, 0)
	c.Sell(testcluster.Sale{Run: run, From: 1, To: 2})
	_, later := c.Run(0, 2)
	closed := testcluster.Decode[api.Problem](t, testcluster.Call(t, http.MethodGet, c.Nodes[0].URL+c.Query(later, 1, 2).Path(), "", nil), http.StatusBadRequest)
	assert.Contains(t, closed.Detail, c.First.String()+" to "+(c.First+1).String())
	c.RequireAnswers(t, c.Query(run, 1, 2))

	c.SetNow(testcluster.Midnight.Add(36 * time.Hour))
	testcluster.Await(t, func(t *assert.CollectT) {
		for _, n := range c.Nodes {
			answer, err := workload.Ask(context.Background(), n.URL+c.Query(later, 1, 2).Path())
			require.NoError(t, err)
			require.NotEmpty(t, answer.Trains)
			n.Grid.Copies(trip.Source).View(func(copies *grid.Copies) {
				_, _, held := replica.Runs(&copies[compute.Hash(run).Partition()]).Get(compute.Hash(run))
				assert.False(t, held, "the finished run is still in memory")
				for p := range copies {
					assert.Zero(t, replica.Index(&copies[p]).Len(), "the finished ride is still in the index")
				}
			})
		}
	})
	c.Sell(testcluster.Sale{Run: later, From: 1, To: 2})
	c.RequireAnswers(t, c.Query(later, 1, 2))
	c.RequireVerified(t)
	var tickets int
	require.NoError(t, c.Store.Sources[trip.Source].Pool.QueryRow(t.Context(), `SELECT count(*) FROM seatgrid.tickets`).Scan(&tickets))
	assert.Equal(t, 2, tickets)
}

// withSeats is the sample network with one class of so many seats on every train.
func withSeats(t *testing.T, seats string, sources int) *timetable.Timetable {
	feed, err := gtfs.ReadFS(sample.Files(), nil)
	require.NoError(t, err)
	salesPlan, err := plan.Parse("plan", []byte(`{consists: {one: [{coaches: [1], class: only, seats: `+seats+`}]}, trains: [{match: "*", consist: one}]}`))
	require.NoError(t, err)
	tt, err := timetable.Build(feed, salesPlan, sources)
	require.NoError(t, err)
	return tt
}

func TestAnImportSwitchesEveryNodeAtOnceAndMovesNoTicket(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Nodes: 3, Sources: 2, Timetable: withSeats(t, "10", 2)})
	trip, run := c.Run(0, 1)
	c.Sell(testcluster.Sale{Run: run, Seat: 9, From: 1, To: 2})
	q := c.Query(run, 1, 2)
	c.RequireAnswers(t, q)

	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	for _, n := range c.Nodes {
		readers.Go(func() {
			for ctx.Err() == nil {
				answer, err := workload.Ask(t.Context(), n.URL+q.Path())
				assert.NoError(t, err)
				sizes := map[int]bool{}
				for _, row := range answer.Trains {
					if row.TripID == trip.ID {
						assert.Equal(t, 9, row.Remaining["only"], "the sold run keeps its seats")
					} else {
						sizes[row.Remaining["only"]] = true
					}
				}
				if !assert.Len(t, sizes, 1, "an answer mixes two timetables") {
					return
				}
			}
		})
	}
	for _, seats := range []string{"5", "7", "3"} {
		published := c.Import(withSeats(t, seats, 2))
		assert.Len(t, published.Kept, 1)
		c.RequireAnswers(t, q)
	}
	stop()
	readers.Wait()
	c.RequireVerified(t)
}
