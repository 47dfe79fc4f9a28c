package upgrade

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
)

const releases = "testdata/releases"

func dumpFile(release string, source int) string {
	return filepath.Join(releases, release, fmt.Sprintf("source%d.sql", source))
}

func recordFile(release string) string { return filepath.Join(releases, release, "record.json") }

// emptyRailway returns a railway with empty databases, and the server that holds them.
func emptyRailway(t *testing.T, binary string) (*railway, *postgres.Server) {
	server := pgtest.Server(t, pgtest.Options{})
	r := &railway{t: t, binary: binary}
	for source := 1; source <= sources; source++ {
		url, err := server.CreateDatabase(t.Context(), fmt.Sprint("source", source))
		require.NoError(t, err)
		r.databases = append(r.databases, url)
	}
	return r, server
}

// restore loads a release's dumps into the railway's empty databases, and returns its record.
func (r *railway) restore(release string) (rec record) {
	for source := 1; source <= sources; source++ {
		dump, err := os.ReadFile(dumpFile(release, source))
		require.NoError(r.t, err)
		require.NoError(r.t, r.sql(source, string(dump)))
	}
	text, err := os.ReadFile(recordFile(release))
	require.NoError(r.t, err)
	require.NoError(r.t, json.Unmarshal(text, &rec))
	r.keys = rec.Keys
	return rec
}

// releaseBinary returns the binary of an earlier release, and skips the test if none is named.
func releaseBinary(t *testing.T) string {
	binary := os.Getenv("SEATGRID_RELEASE_BINARY")
	if binary == "" {
		t.Skip("SEATGRID_RELEASE_BINARY names no earlier release's binary")
	}
	return binary
}

// notSQL matches the lines of a dump that are psql's own commands or empty comments, and blank lines.
var notSQL = regexp.MustCompile(`(?m)^(\\.*|--|)\n`)

// oneAnswerToALine keeps a record readable at half the size of indented JSON.
var oneAnswerToALine = strings.NewReplacer(`{"method":`, "\n"+`{"method":`, `{"position":`, "\n"+`{"position":`)

// TestRecordRelease adds a folder to testdata/releases. Run it on the oldest Postgres that seatgrid
// supports, because a newer server's dump may not load into an older one.
func TestRecordRelease(t *testing.T) {
	release := os.Getenv("SEATGRID_RELEASE")
	if release == "" {
		t.Skip("SEATGRID_RELEASE names no release to record")
	}
	require.NoDirExists(t, filepath.Join(releases, release), "a release is recorded once")
	r, server := emptyRailway(t, releaseBinary(t))
	text, err := json.Marshal(r.tellStory())
	require.NoError(t, err)

	require.NoError(t, os.MkdirAll(filepath.Join(releases, release), 0o755))
	require.NoError(t, os.WriteFile(recordFile(release), []byte(oneAnswerToALine.Replace(string(text))+"\n"), 0o644))
	for i, url := range r.databases {
		dump, err := server.Command(t.Context(), "pg_dump", "--no-owner", "--rows-per-insert=1000", "--dbname", url).Output()
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(dumpFile(release, i+1), notSQL.ReplaceAll(dump, nil), 0o644))
	}
}
