package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
)

func TestImportsCanBePreviewedAndUndone(t *testing.T) {
	t.Parallel()
	url := pgtest.Databases(t, 1)[0]
	sh := shell{t, []string{"SEATGRID_DB=" + url}}
	holds := func(condition string) {
		t.Helper()
		require.NoError(t, execSQL(t, url, `DO $$ BEGIN ASSERT `+condition+`; END $$`))
	}
	sh.ok("migrate")
	first := []string{"import", feedFolder(t, "a G1 ABC 08:00", "b G2 ABC 09:00"), "--from", "2071-03-04", "--days", "3"}
	assert.Contains(t, sh.ok(append(first, "--dry-run")...), "6 opened")
	holds(`NOT EXISTS (SELECT FROM seatgrid.timetables) AND NOT EXISTS (SELECT FROM seatgrid.trips)`)
	sh.ok(first...)
	assert.Contains(t, sh.fails("restore"), "version 1 is the only one")

	second := feedFolder(t, "a G1 ABC 08:10", "c K3 CBA 20:00")
	previewed := decode[importSummary](t, sh.ok("import", second, "--dry-run", "--json"))
	assert.Equal(t, []tripChange{
		{"a", "G1", "times", 3, "2071-03-04", "2071-03-06"},
		{"b", "G2", "removed", 3, "2071-03-04", "2071-03-06"},
		{"c", "K3", "opened", 3, "2071-03-04", "2071-03-06"},
	}, previewed.Changes)
	previewed.DryRun, previewed.Changes = false, nil
	assert.Equal(t, previewed, decode[importSummary](t, sh.ok("import", second, "--json")), "the import does what its dry run said")

	const holiday = `# Longer on the holiday.
consists: {short: [{coaches: [1], class: second, seats: 6}], long: [{coaches: [1-2], class: second, seats: 6}]}
trains: [{match: G1, dates: 2071-03-05, consist: long}, {match: "*", consist: short}]
`
	file := filepath.Join(t.TempDir(), "plan.yaml")
	require.NoError(t, os.WriteFile(file, []byte(holiday), 0o600))
	assert.Regexp(t, `G1 +a +seats +3 (?s:.*)nothing was changed`, sh.ok("plan", file, "--dry-run"))
	assert.Contains(t, sh.ok("plan", "--print"), "built-in")
	sh.ok("plan", file)
	assert.Equal(t, holiday, sh.ok("plan", "--print"))
	holds(`ARRAY(SELECT class_seats[1]::int FROM seatgrid.runs WHERE trip_id = 'a' ORDER BY service_date) = '{6,12,6}'`)

	assert.Contains(t, sh.ok("restore"), "version 2")
	assert.Contains(t, sh.ok("plan", "--print"), "built-in")
	assert.Contains(t, sh.fails("restore", "9"), "no timetable version 9")
	sh.ok("restore", "1")
	holds(`ARRAY(SELECT DISTINCT trip_id FROM seatgrid.runs ORDER BY 1) = '{a,b}'`)
}
