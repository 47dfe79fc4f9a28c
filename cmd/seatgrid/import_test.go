package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testfeed"
)

// feedFolder writes a feed of testfeed's trips that starts on 2071-03-03.
func feedFolder(t *testing.T, trips ...string) string {
	first, err := rail.ParseDate("2071-03-03")
	require.NoError(t, err)
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, testfeed.Files(t, first, trips...)))
	return folder
}

func TestImportKeepsWhatIsNotGiven(t *testing.T) {
	t.Parallel()
	sh := shell{t, []string{"SEATGRID_DB=" + pgtest.Databases(t, 1)[0], "SEATGRID_DAYS="}}
	feed, plan := feedFolder(t, "a G1 ABC 08:00"), filepath.Join(t.TempDir(), "sleepers.yaml")
	require.NoError(t, os.WriteFile(plan, []byte(`{consists: {one: [{coaches: [1], class: berth, seats: 6}]}, trains: [{match: G1, consist: one}]}`), 0o600))
	sh.ok("migrate")
	want := decode[importSummary](t, sh.ok("import", feed, "--plan", plan, "--from", "2071-03-04", "--days", "4", "--json"))
	require.NoError(t, os.Remove(plan))

	want.Version, want.Opened = 2, 0
	assert.Equal(t, want, decode[importSummary](t, sh.ok("import", feed, "--json")))
	assert.Contains(t, sh.fails("import", feedFolder(t, "a K2 ABC 08:00")), "the stored plan does not fit this feed")
	assert.Contains(t, sh.fails("import", feed, "--days", "0"), "from 1 to 400")

	renamed := sh.ok("import", feedFolder(t, "b G1 ABC 08:00"), "--days", "2")
	assert.Contains(t, renamed, "from 2071-03-04 to 2071-03-05: 0 opened, 0 reshaped, 2 removed")
	assert.Regexp(t, `matched to new ids(?s:.*)G1 +a +b +2`, renamed)

	builtIn := decode[importSummary](t, sh.ok("import", feed, "--built-in-plan", "--json"))
	assert.Equal(t, "the built-in plan", builtIn.Plan)
	assert.Equal(t, 2, builtIn.Reshaped)
	assert.Equal(t, []renamedTrip{{From: "b", To: "a", Train: "G1", Runs: 2}}, builtIn.Renamed)
}

func TestSimulateLeavesRealTicketsAlone(t *testing.T) {
	t.Parallel()
	url := pgtest.Databases(t, 1)[0]
	sh := shell{t, []string{"SEATGRID_DB=" + url}}
	sh.ok("migrate")
	sh.ok("import", feedFolder(t, "a G1 ABC 08:00"), "--from", "2071-03-03", "--days", "2")
	sh.ok("simulate", "--fill", "200")
	simulate := []string{"simulate", "--count", "20", "--rate", "0"}
	sh.ok(simulate...)
	sh.ok(simulate...)

	require.NoError(t, execSQL(t, url, `
		DELETE FROM seatgrid.tickets;
		INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop) VALUES ('a', '2071-03-03', 'first', 1, 1, 1, 2)`))
	assert.Contains(t, sh.fails(simulate...), "has real tickets")
	assert.Contains(t, sh.fails("simulate", "--fill", "10"), "--beside-real-tickets")
	require.NoError(t, execSQL(t, url, `DO $$ BEGIN ASSERT (SELECT count(*) FROM seatgrid.tickets) = 1; END $$`))
	assert.Contains(t, sh.ok(append(simulate, "--beside-real-tickets")...), "20 changes")
}
