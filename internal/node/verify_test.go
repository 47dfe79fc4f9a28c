package node_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/replica"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

// flipBit takes a seat on one leg in one node's memory alone.
func flipBit(n *node.Node, run rail.RunID, seat rail.Seat) {
	hash := compute.Hash(run)
	n.Grid.Copies(0).Update(func(copies *grid.Copies) {
		replica.Runs(&copies[hash.Partition()]).Take(&rail.Ticket{Run: run, Seat: seat, From: 1, To: 2}, hash)
	})
}

func TestVerifyFindsAndRepairsDamage(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Nodes: 2, Days: 2})
	trip, run := c.Run(0, 1)
	id := c.Sell(testcluster.Sale{Run: run, From: 1, To: 2, Passenger: 7})
	c.RequireAnswers(t, c.Query(run, 1, 2))
	c.RequireVerified(t)

	damaged, key := c.Nodes[1], c.Store.DocumentKey()
	flipBit(damaged, run, 5)
	document, _ := simulate.Passenger(7)
	ticket := rail.Ticket{ID: id, Run: run, Document: key.Hash(document), From: 1, To: 2, Status: rail.Entered}
	damaged.Grid.Copies(0).Update(func(copies *grid.Copies) {
		replica.Index(&copies[index.Hash(ticket.Document).Partition()]).Put(&ticket)
	})

	for _, repair := range []bool{false, true} {
		report, err := c.Nodes[0].Verify(t.Context(), repair, func(int, int) {})
		require.NoError(t, err)
		assert.Equal(t, repair, report.Mended)
		assert.Equal(t, grid.WarmCopies*grid.Partitions, report.Copies)
		var tickets []rail.TicketID
		for _, d := range report.Differences {
			assert.Equal(t, []string{string(damaged.Grid.Address()), trip.ID, run.Date().String()}, []string{d.Node, d.TripID, d.ServiceDate})
			tickets = append(tickets, rail.TicketID(d.Ticket))
		}
		require.ElementsMatch(t, []rail.TicketID{0, id}, tickets)
	}
	c.RequireVerified(t)
	c.RequireAnswers(t, c.Query(run, 1, 2))
	assert.Equal(t, 4.0, scrape(t, c, c.Nodes[0])[`seatgrid_verify_differences_total{source="1"}`])
}

func TestALiveReplayMendsAPartitionUnderLoad(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Nodes: 2, Days: 2})
	from := time.Now().Format(time.RFC3339Nano)
	c.Simulate(1, 200)
	_, run := c.Run(0, 1)
	flipBit(c.Nodes[0], run, 5)
	flipBit(c.Nodes[1], run, 6)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var load errgroup.Group
	load.Go(func() error {
		_, err := simulate.Run(ctx, c.Store, simulate.Options{Rate: 100, Seed: 2, Workers: 1, Now: c.Now})
		return err
	})
	for i, n := range c.Nodes {
		load.Go(func() error { return askUntil(ctx, c, n, c.RandomQueries(uint64(i), 50), run) })
	}

	requireFound := func(report wire.Audit, err error) wire.Audit {
		require.NoError(t, err)
		require.Len(t, report.Differences, 2)
		assert.EqualValues(t, compute.Hash(run).Partition(), report.Differences[0].Partition)
		return report
	}
	at, err := cdc.ParseMoment(from, 1)
	require.NoError(t, err)
	interrupted, interrupt := context.WithCancel(ctx)
	_, err = c.Nodes[0].Replay(interrupted, at, true, func(int, int) { interrupt() })
	require.ErrorIs(t, err, context.Canceled)
	assert.Zero(t, scrape(t, c, c.Nodes[0])[`seatgrid_verify_failures_total{source="1"}`])

	assert.False(t, requireFound(replayFrom(t, c, from, true)).Mended)
	assert.True(t, requireFound(replayFrom(t, c, from, false)).Mended)
	again, err := replayFrom(t, c, from, false)
	require.NoError(t, err)
	assert.Empty(t, again.Differences)

	stop()
	require.NoError(t, load.Wait())
	c.RequireAnswers(t, c.Query(run, 1, 2))
	c.RequireVerified(t)
}

// askUntil requires answers that never go back in time, and that equal SQL unless they show the damaged run.
func askUntil(ctx context.Context, c *testcluster.Cluster, n *node.Node, queries []workload.Query, damaged rail.RunID) error {
	reached, asking := map[workload.Query][]rail.Position{}, context.WithoutCancel(ctx)
	trip, _ := c.Timetable.Run(damaged)
	for i := 0; ctx.Err() == nil; i++ {
		q := queries[i%len(queries)]
		answer, err := workload.Ask(asking, n.URL+q.Path())
		if err != nil {
			return err
		}
		positions, err := rail.ParseToken(answer.Position, len(c.URLs))
		if err != nil {
			return err
		}
		for source, earlier := range reached[q] {
			if positions[source].Before(earlier) {
				return fmt.Errorf("%v went back from %v to %v", q, reached[q], positions)
			}
		}
		reached[q] = positions
		if !slices.ContainsFunc(answer.Trains, func(r workload.Row) bool { return r.TripID == trip.ID }) {
			if err := workload.Check(asking, c.Store, c.Timetable, n.URL, q, rail.InstantOf(c.Now())); err != nil {
				return err
			}
		}
	}
	return nil
}

func TestTheBackgroundPassMendsWhatTheStreamNeverSaw(t *testing.T) {
	t.Parallel()
	c := testcluster.Prepare(t, testcluster.Options{Days: 2, Configure: func(config *node.Config) { config.VerifyEvery = time.Second }})
	// Heartbeats would notice the DDL below. Blinded, they stand for a kind that they do not know.
	c.Exec(0, `CREATE OR REPLACE FUNCTION seatgrid.capture_state() RETURNS text LANGUAGE sql AS $$ SELECT 'blind' $$`)
	c.AddNode()
	c.AwaitHealthy()
	_, run := c.Run(0, 1)
	q := c.Query(run, 1, 2)
	c.Sell(testcluster.Sale{Run: run, From: 1, To: 2})
	sold := remember(t, c, q)

	c.Exec(0, `ALTER TABLE seatgrid.tickets ALTER status TYPE text USING 'refunded'`)
	testcluster.Await(t, func(t *assert.CollectT) {
		require.NoError(t, workload.Check(context.Background(), c.Store, c.Timetable, c.Nodes[0].URL, q, rail.InstantOf(c.Now())))
		require.Positive(t, scrape(t, c, c.Nodes[0])[`seatgrid_verify_differences_total{source="1"}`])
	})
	refunded := remember(t, c, q)
	require.NotEqual(t, sold.counts, refunded.counts)

	report, err := replayFrom(t, c, sold.time, false)
	require.NoError(t, err)
	assert.Empty(t, report.Differences, "a replay must not bring the ticket back")

	s := scratchAt(t, c, sold.time)
	sold.requireAt(t, s)
	play(t, s, 100)
	testcluster.Await(t, func(t *assert.CollectT) { refunded.requireAt(t, s) })
}
