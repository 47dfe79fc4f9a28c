package node_test

import (
	"context"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/oracle"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

// memory is what SQL said at a moment when nobody was writing.
type memory struct {
	time, position string
	counts         map[workload.Query]map[oracle.Ride]map[string]int
}

// remember returns once the journal has passed the moment.
func remember(t *testing.T, c *testcluster.Cluster, queries ...workload.Query) memory {
	t.Helper()
	answer, err := workload.Ask(t.Context(), c.Nodes[0].URL+queries[0].Path()+"&consistent=true")
	require.NoError(t, err)
	now := time.Now()
	m := memory{now.Format(time.RFC3339Nano), answer.Position, map[workload.Query]map[oracle.Ride]map[string]int{}}
	for _, q := range queries {
		m.counts[q], err = workload.Expect(t.Context(), c.Store, c.Timetable, q, rail.InstantOf(c.Now()))
		require.NoError(t, err)
	}
	for _, source := range c.Store.Sources {
		testcluster.Await(t, func(t *assert.CollectT) {
			head, err := state.JournalOf(source).Head(context.Background())
			require.NoError(t, err)
			require.True(t, head.AsOf().After(now))
		})
	}
	return m
}

func (m memory) requireAt(t require.TestingT, s *node.Scratch) {
	for q, want := range m.counts {
		answer, err := workload.Ask(context.Background(), s.URL+q.Path())
		require.NoError(t, err, q)
		require.NoError(t, workload.Compare(answer, want), q)
	}
}

// startScratch has connections that Postgres lets write nothing.
func startScratch(t *testing.T, c *testcluster.Cluster, moment string) (*node.Scratch, error) {
	var urls []string
	for _, url := range c.URLs {
		urls = append(urls, url+"&default_transaction_read_only=on")
	}
	s, err := node.StartScratch(t.Context(), urls, "127.0.0.1:0", moment, c.Config().HTTPConfig)
	if err == nil {
		t.Cleanup(s.Close)
	}
	return s, err
}

func scratchAt(t *testing.T, c *testcluster.Cluster, moment string) *node.Scratch {
	t.Helper()
	s, err := startScratch(t, c, moment)
	require.NoError(t, err)
	return s
}

// play runs until the test ends, or sends why it cannot.
func play(t *testing.T, s *node.Scratch, speed float64) <-chan error {
	ended, done := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(done)
		ended <- s.Play(t.Context(), speed)
	}()
	t.Cleanup(func() { <-done })
	return ended
}

func TestAScratchGridEqualsSQLAtEarlierMoments(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Nodes: 2, Sources: 2, Days: 1})
	queries := c.RandomQueries(3, 25)
	var memories []memory
	for seed, event := range []func(){
		func() {},
		func() { c.RequireVerified(t) }, // a later checkpoint
		func() {
			c.Stop(c.Listener(0))
			c.Simulate(9, 100)
			c.AwaitHealthy()
		},
		func() { c.Import(withSeats(t, "12", 2)) },
	} {
		event()
		c.Simulate(uint64(seed+1), 150)
		memories = append(memories, remember(t, c, queries...))
	}
	c.Close()

	for i, m := range memories {
		if i > 0 {
			require.NotEqual(t, memories[i-1].counts, m.counts)
		}
		for _, moment := range []string{m.time, m.position} {
			s := scratchAt(t, c, moment)
			m.requireAt(t, s)
			assert.EqualValues(t, 1+i/3, s.Railway().Edition.Version)
			s.Close()
		}
	}

	s := scratchAt(t, c, memories[0].time)
	gate := map[string]string{"id_number": "1", "station": "VNP", "direction": "entry"}
	refusal := testcluster.Call(t, http.MethodPost, s.URL+"/v1/gates/check", c.Keys[state.RoleOps], gate)
	assert.Contains(t, testcluster.Decode[api.Problem](t, refusal, http.StatusConflict).Detail, "scratch grid")

	from, began := s.Moment(), time.Now()
	play(t, s, 3)
	testcluster.Await(t, func(t *assert.CollectT) {
		require.EqualValues(t, 2, s.Railway().Edition.Version)
		memories[3].requireAt(t, s)
	})
	assert.LessOrEqual(t, s.Moment().Sub(from), 3*time.Since(began), "it plays no faster than asked")
}

func TestPlayingFollowsThePresent(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Days: 2})
	_, run := c.Run(0, 1)
	q := c.Query(run, 1, 2)
	before := remember(t, c, q)
	fast, slow := scratchAt(t, c, before.position), scratchAt(t, c, before.position)
	play(t, fast, 1e6)
	play(t, slow, 1e-6)
	c.Sell(testcluster.Sale{Run: run, From: 1, To: 2})
	after := remember(t, c, q)
	testcluster.Await(t, func(t *assert.CollectT) { after.requireAt(t, fast) })
	assert.False(t, fast.Moment().After(time.Now()))
	before.requireAt(t, slow)
}

var journalRange = regexp.MustCompile(`(\S+Z) to (\S+Z)`)

// rangeEnds returns the ends of the ranges that a refusal offers.
func rangeEnds(t *testing.T, err error) (ends []string) {
	t.Helper()
	require.ErrorAs(t, err, new(cdc.RangeError))
	for _, match := range journalRange.FindAllStringSubmatch(err.Error(), -1) {
		ends = append(ends, match[1:]...)
	}
	return ends
}

func replayFrom(t *testing.T, c *testcluster.Cluster, moment string, dryRun bool) (wire.Audit, error) {
	from, err := cdc.ParseMoment(moment, len(c.URLs))
	require.NoError(t, err)
	return c.Nodes[0].Replay(t.Context(), from, dryRun, func(int, int) {})
}

func TestARefusalOffersRangesWhoseEndsWork(t *testing.T) {
	t.Parallel()
	c := testcluster.Prepare(t, testcluster.Options{Sources: 2, Days: 1})
	early := time.Now().Format(time.RFC3339Nano)
	_, err := startScratch(t, c, early)
	require.ErrorContains(t, err, "holds nothing yet")

	c.AddNode()
	c.AwaitHealthy()
	beforeGap := remember(t, c, c.RandomQueries(1, 1)...)
	c.Close()
	_, err = c.Store.Sources[1].DropSlot(t.Context())
	require.NoError(t, err)
	inGap := time.Now().Format(time.RFC3339Nano)
	c.Simulate(1, 20)
	c.AddNode()
	c.AwaitHealthy()
	remember(t, c, c.RandomQueries(1, 1)...)

	var ends []string
	for _, moment := range []string{early, inGap, "2999-01-01T00:00:00Z"} {
		_, err := startScratch(t, c, moment)
		ends = rangeEnds(t, err)
		require.Len(t, ends, 4, err)
	}
	for _, end := range ends {
		scratchAt(t, c, end).Close()
	}

	for _, moment := range []string{early, inGap, beforeGap.time} {
		_, err = replayFrom(t, c, moment, true)
		ends = rangeEnds(t, err)
		require.Len(t, ends, 2, "only the last range leads up to now: %v", err)
	}
	require.ErrorIs(t, err, cdc.ErrGap)
	for _, end := range ends {
		report, err := replayFrom(t, c, end, true)
		require.NoError(t, err)
		assert.Empty(t, report.Differences)
	}

	err = <-play(t, scratchAt(t, c, beforeGap.time), 1000)
	require.ErrorIs(t, err, cdc.ErrGap)
	assert.Len(t, rangeEnds(t, err), 4)
}

func TestRetentionRunsByItself(t *testing.T) {
	t.Parallel()
	const retention = 3 * time.Second
	c := testcluster.Start(t, testcluster.Options{Days: 1, Configure: func(config *node.Config) {
		config.Retention, config.VerifyEvery = retention, time.Second
	}})
	source, queries := c.Store.First(), c.RandomQueries(1, 10)
	c.Simulate(1, 100)
	old := remember(t, c, queries...)
	at, err := cdc.ParseMoment(old.time, 1)
	require.NoError(t, err)
	testcluster.Await(t, func(t *assert.CollectT) {
		var oldest int64
		require.NoError(t, source.Pool.QueryRow(context.Background(), `SELECT min(micros) FROM seatgrid.journal`).Scan(&oldest))
		require.Greater(t, oldest, at[0].Time)
	})
	c.Close()

	_, err = startScratch(t, c, old.time)
	ends := rangeEnds(t, err)
	require.Len(t, ends, 2)
	start, err := time.Parse(time.RFC3339, ends[0])
	require.NoError(t, err)
	assert.GreaterOrEqual(t, time.Since(start), retention)
	for _, end := range ends {
		old.requireAt(t, scratchAt(t, c, end))
	}
}
