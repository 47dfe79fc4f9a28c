package chaos

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/demo/sample"
)

// This file has the faults that change what a source holds, or what time it shows.

// stepClock sets a source's clock wrong for a while. Then it cuts every node off from that source while
// the writers go on, because a node that had believed the wrong time would now call old counts fresh.
func (s *strike) stepClock(offset time.Duration) error {
	server := s.servers[s.source]
	if err := server.SetClockOffset(offset); err != nil {
		return err
	}
	time.Sleep(s.hold)
	if err := server.SetClockOffset(0); err != nil {
		return err
	}
	for _, h := range s.cluster.hosts {
		h.links[s.source].Cut()
		defer h.links[s.source].Heal()
	}
	time.Sleep(2 * tightStaleness)
	return nil
}

// period is a stretch of the test's own time.
type period struct{ from, to time.Time }

func (p period) overlaps(other period) bool {
	return p.from.Before(other.to) && other.from.Before(p.to)
}

// failOver crashes a source, and promotes in its place a standby that lacks its latest commits.
func (s *strike) failOver() error {
	ctx, server, began := s.t.Context(), s.servers[s.source], time.Now()
	standby, err := server.Backup(ctx, true) // it stays halted, and so falls behind
	if err != nil {
		return err
	}
	time.Sleep(s.hold)

	// The writers wait until they know which of their commits have survived.
	writers := s.writers[s.source*writersPerSource:][:writersPerSource]
	for _, w := range writers {
		w.stepping.Lock()
		defer w.stepping.Unlock()
	}
	crash := period{from: time.Now()}
	server.Crash()
	crash.to = time.Now()
	if err := server.Replace(standby); err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, s.URLs[s.source])
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `SELECT pg_promote()`); err != nil {
		return err
	}
	s.losses = append(s.losses, period{began, time.Now()})
	for _, w := range writers {
		var surviving int
		err := conn.QueryRow(ctx, `SELECT coalesce(max(commits), 0) FROM public.writers WHERE number = $1`, w.number).Scan(&surviving)
		if err != nil {
			return err
		}
		w.rollBackTo(surviving, crash)
	}
	return nil
}

// A renamed trip's id is its train's number, this mark, and the count of imports that renamed it.
const renameMark = "-export"

// tripID returns what the latest feed calls a train.
func (tr *traffic) tripID(train string) string { return exportedID(train, tr.exports.Load()) }

func exportedID(train string, export int64) string {
	if export == 0 {
		return train // as in the sample feed
	}
	return fmt.Sprint(train, renameMark, export)
}

func trainOf(tripID string) string {
	train, _, _ := strings.Cut(tripID, renameMark)
	return train
}

// reimport imports the same trains under new trip ids, as some railways' nightly exports give them.
func (s *strike) reimport() error {
	feed, export := s.t.TempDir(), s.exports.Load()+1
	if err := sample.Write(feed); err != nil {
		return err
	}
	err := errors.Join(renameTrips(filepath.Join(feed, "trips.txt"), export), renameTrips(filepath.Join(feed, "stop_times.txt"), export))
	if err != nil {
		return err
	}
	command := exec.CommandContext(s.t.Context(), binary, "import", feed, "--from", s.First.String(), "--days", strconv.Itoa(s.Days))
	command.Env = append(os.Environ(), "SEATGRID_DB="+strings.Join(s.URLs, ","))
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("import: %w: %s", err, output)
	}
	s.exports.Store(export)
	time.Sleep(s.hold) // for sales under the new ids
	return nil
}

func renameTrips(file string, export int64) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return err
	}
	column := slices.Index(rows[0], "trip_id")
	for _, row := range rows[1:] {
		row[column] = exportedID(row[column], export)
	}
	var renamed bytes.Buffer
	if err := csv.NewWriter(&renamed).WriteAll(rows); err != nil {
		return err
	}
	return os.WriteFile(file, renamed.Bytes(), 0o644)
}
