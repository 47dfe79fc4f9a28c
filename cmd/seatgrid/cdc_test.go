package main

import (
	"bufio"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/demo/sample"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/replica"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/testkit/workload"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

type tailLine struct {
	Position, Op       string
	CommitTime         string `json:"commit_time"`
	Source             int
	Before, After, Run *tailRow
}

type tailRow struct {
	ID                             rail.TicketID
	TripID                         string `json:"trip_id"`
	Date                           string `json:"service_date"`
	Train, Class, Status, Document string
	Coach, Seat                    int
	From, To                       string
	FromStop                       int `json:"from_stop"`
	ToStop                         int `json:"to_stop"`
}

func (s shell) tail(args ...string) (lines []tailLine) {
	s.t.Helper()
	for line := range strings.Lines(s.ok(append([]string{"cdc", "tail"}, args...)...)) {
		lines = append(lines, decode[tailLine](s.t, line))
	}
	return lines
}

// journalled waits until every journal holds all that is committed, however busy the machine is.
func journalled(t *testing.T, c *testcluster.Cluster) {
	now := time.Now()
	for _, source := range c.Store.Sources {
		testcluster.Await(t, func(t *assert.CollectT) {
			head, err := state.JournalOf(source).Head(context.Background())
			require.NoError(t, err)
			require.True(t, head.AsOf().After(now))
		})
	}
}

func ops(lines []tailLine) (names []string) {
	for _, line := range lines {
		names = append(names, line.Op)
	}
	return names
}

func TestTail(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Sources: 2, Days: 2})
	sh := shellFor(t, c)
	trip, run := c.Run(0, 1)
	otherIndex := slices.IndexFunc(c.Timetable.Trips, func(other timetable.Trip) bool { return other.Source != trip.Source })
	other, otherRun := c.Run(timetable.TripIndex(otherIndex), 0)
	follow := sh.start("cdc", "tail", "--follow")

	id := c.Sell(testcluster.Sale{Run: run, Seat: 100, From: 1, To: 2, Passenger: 1})
	c.Sell(testcluster.Sale{Run: otherRun, From: 1, To: 2, Passenger: 2})
	c.Exec(trip.Source, `UPDATE seatgrid.tickets SET status = 'refunded'`)
	c.Exec(other.Source, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE id = $1`, otherRun)
	c.Exec(trip.Source, `DELETE FROM seatgrid.tickets`)
	c.Exec(other.Source, `TRUNCATE seatgrid.tickets CASCADE`)
	journalled(t, c)
	all := sh.tail()
	require.Equal(t, []string{"insert", "insert", "update", "put_run", "delete", "truncate"}, ops(all))

	document, name := simulate.Passenger(1)
	key, place := c.Store.DocumentKey(), trip.Consist.Locate(100)
	sold := tailRow{
		ID: id, TripID: trip.ID, Train: trip.Train, Date: run.Date().String(), Class: trip.Consist.Classes[place.Class].Name,
		Coach: place.Coach, Seat: place.Number, FromStop: 1, ToStop: 2, Status: "paid", Document: key.Hash(document).String(),
		From: c.Timetable.Stations[trip.Calls[0].Station].ID, To: c.Timetable.Stations[trip.Calls[1].Station].ID,
	}
	refunded := sold
	refunded.Status = "refunded"
	assert.Equal(t, []*tailRow{nil, &sold, &sold, &refunded, &refunded, nil},
		[]*tailRow{all[0].Before, all[0].After, all[2].Before, all[2].After, all[4].Before, all[4].After})
	assert.Equal(t, &tailRow{TripID: other.ID, Train: other.Train, Date: otherRun.Date().String(), Status: "cancelled"}, all[3].Run)
	assert.Equal(t, int(other.Source)+1, all[1].Source)

	follow.await(`"truncate"`)
	stop(follow)
	assert.Equal(t, len(all), strings.Count(follow.printed(), "\n"))
	assert.Contains(t, follow.printed(), `"id_text":"`+strconv.FormatInt(int64(id), 10)+`"`)
	assert.NotContains(t, follow.printed(), document.Number)
	assert.NotContains(t, follow.printed(), name)

	end := sh.with("SEATGRID_TO=" + all[4].Position)
	first := []tailLine{all[0], all[2], all[4]}
	assert.Equal(t, first, end.tail("--train", strings.ToLower(trip.Train)))
	assert.Equal(t, first, end.tail("--date", run.Date().String()))
	assert.Equal(t, first, end.tail("--document", " "+strings.ToLower(document.Number), "--id-type", document.Type))
	assert.Equal(t, first, end.tail("--document", sold.Document))
	assert.Empty(t, end.tail("--train", other.Train, "--date", run.Date().String()))
	for i, line := range all[:5] {
		assert.Equal(t, all[i:5], end.tail("--from", line.Position))
		assert.Equal(t, all[i:i+1], sh.tail("--from", line.CommitTime, "--to", line.CommitTime))
	}
	assert.Contains(t, sh.fails("cdc", "tail", "--from", all[1].Position, "--to", all[0].Position), "swap")

	refusal := sh.fails("cdc", "tail", "--from", "2020-01-01T00:00:00Z")
	ends := regexp.MustCompile(`holds (\S+) to (\S+)`).FindStringSubmatch(refusal)
	require.NotNil(t, ends, refusal)
	assert.Equal(t, all, sh.tail("--from", ends[1], "--to", ends[2]))
	assert.Contains(t, sh.fails("cdc", "tail", "--from", "2999-01-01T00:00:00Z"), "out of range")
}

func TestTailAcrossAnImportAndAGap(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Days: 2})
	sh := shellFor(t, c)
	trip, run := c.Run(0, 1)
	sell := func() { c.Sell(testcluster.Sale{Run: run, From: 1, To: 2}) }
	sell()
	c.Exec(0, `DELETE FROM seatgrid.tickets`)
	feed, err := gtfs.ReadFS(sample.Files(), nil)
	require.NoError(t, err)
	salesPlan, err := plan.Parse("plan", []byte(`{consists: {one: [{coaches: [9], class: 'a "new" one', seats: 5}]}, trains: [{match: "*", consist: one}]}`))
	require.NoError(t, err)
	tt, err := timetable.Build(feed, salesPlan, 1)
	require.NoError(t, err)
	c.Import(tt)
	sell()
	journalled(t, c)

	// Answers go on during a resnapshot.
	ctx, cancel := context.WithCancel(t.Context())
	asked := make(chan error, 1)
	go func() {
		var err error
		for url := c.Nodes[0].URL + c.Query(run, 1, 2).Path(); err == nil && ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			_, err = workload.Ask(t.Context(), url)
		}
		asked <- err
	}()
	c.RequireAnswers(t, c.Query(run, 1, 2))
	sh.ok("cdc", "resnapshot")
	c.Exec(0, `DELETE FROM seatgrid.tickets`)
	c.RequireAnswers(t, c.Query(run, 1, 2))
	cancel()
	require.NoError(t, <-asked)
	journalled(t, c)

	lines := sh.tail("--train", trip.ID, "--date", run.Date().String())
	require.Equal(t, []string{"insert", "delete", "put_run", "insert", "gap", "delete"}, ops(lines))
	assert.Equal(t, trip.Consist.Classes[0].Name, lines[0].After.Class)
	assert.Equal(t, `a "new" one`, lines[3].After.Class)
	assert.Equal(t, lines[3].After, lines[5].Before)
	assert.Equal(t, lines[3:4], sh.tail("--from", lines[3].Position, "--to", lines[3].Position))
	assert.Equal(t, lines[5:], sh.tail("--from", lines[4].Position))
	assert.Contains(t, ops(sh.tail("--to", lines[2].Position)), "timetable")
	assert.Contains(t, sh.fails("cdc", "replay", "--from", lines[0].Position), "can start from "+lines[4].CommitTime)

	// As under `| head -1`.
	var stderr strings.Builder
	cmd := sh.command("cdc", "tail")
	cmd.Stderr = &stderr
	pipe, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	require.True(t, bufio.NewScanner(pipe).Scan())
	require.NoError(t, pipe.Close())
	require.NoError(t, cmd.Wait())
	assert.Empty(t, stderr.String())
}

// An oversized transaction is journalled in parts. These are small, and written by the test.
func TestTailGivesAllPartsOfATransactionOnePosition(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Days: 2})
	sh, source := shellFor(t, c), c.Store.First()
	_, run := c.Run(0, 1)
	start, err := state.JournalOf(source).Head(t.Context())
	require.NoError(t, err)
	c.Sell(testcluster.Sale{Run: run, From: 1, To: 2})
	journalled(t, c)
	c.Close()
	var sale cdc.Changes
	head, err := cdc.Walk(t.Context(), source, start, func(_ rail.Position, changes cdc.Changes) error {
		sale = append(sale, changes...)
		return nil
	})
	require.NoError(t, err)
	commit := rail.Position{Time: head.Time + 1, LSN: head.LSN + 100}
	write := func(at rail.Position) {
		batch := cdc.Batch{Prev: head, End: head}
		batch.Add(at, sale)
		c.Exec(0, `INSERT INTO seatgrid.journal VALUES ($1, $2, $3, $4)`, at.Time, at.LSN, at.Part, batch.Encode())
		head = at
	}
	write(rail.Position{Time: commit.Time, LSN: commit.LSN - 40, Part: 1})
	write(rail.Position{Time: commit.Time, LSN: commit.LSN - 40, Part: 2})
	stdout, stderr, err := sh.run("cdc", "tail")
	require.NoError(t, err, stderr)
	assert.Equal(t, 1, strings.Count(stdout, "\n"), "half a transaction shows nothing")
	assert.Contains(t, stderr, "source 1 ends at")

	write(commit)
	lines := sh.tail("--from", commit.Token(0), "--to", commit.Token(0))
	require.Len(t, lines, 3)
	for _, line := range lines {
		assert.Equal(t, commit.Token(0), line.Position)
	}
}

func TestTypedFlagsChooseTheFormOfReplay(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Days: 2})
	_, run := c.Run(0, 1)
	before := time.Now().Format(time.RFC3339Nano)
	c.Sell(testcluster.Sale{Run: run, From: 1, To: 2})
	journalled(t, c)
	address := freeAddress(t)
	live, scratch := shellFor(t, c).with("SEATGRID_FROM="+before), shellFor(t, c).with("SEATGRID_TO="+before, "SEATGRID_HTTP="+address, "SEATGRID_SPEED=50")

	damage := func() {
		c.Nodes[0].Grid.Copies(0).Update(func(copies *grid.Copies) { replica.Runs(&copies[compute.Hash(run).Partition()]).Delete(run) })
	}
	damage()
	stdout, stderr, err := scratch.run("cdc", "replay", "--from", before, "--dry-run", "--json")
	require.NoError(t, err, stderr)
	assert.Contains(t, stderr, "100%")
	assert.Equal(t, 1, decode[wire.Audit](t, stdout).Differing)
	assert.Contains(t, live.ok("cdc", "replay"), "1 differing, mended")
	damage()
	_, stderr, err = live.run("verify")
	require.Error(t, err)
	assert.Contains(t, stderr, "--repair")
	live.ok("verify", "--repair")
	live.ok("verify")
	assert.Contains(t, scratch.with("SEATGRID_FROM="+before).fails("cdc", "replay"), "give --from T")

	playing := scratch.with("SEATGRID_FROM=2031-03-03", "SEATGRID_DRY_RUN=true").start("cdc", "replay", "--to", before)
	playing.await(fmt.Sprintf("url=http://%s", address))
	testcluster.Await(t, func(t *assert.CollectT) {
		require.NoError(t, workload.Check(context.Background(), c.Store, c.Timetable, "http://"+address, c.Query(run, 1, 2), rail.InstantOf(c.Now())))
	})
	stop(playing)
}
