package upgrade

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/ports"
	"github.com/seatgrid/seatgrid/internal/testkit/process"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const (
	sources = 2

	// Every node starts the railway's clock at railwayNow, so the same trains are on sale in any year.
	railwayNow                = "2025-03-03T07:00:00+08:00"
	today, tomorrow, thirdDay = "2025-03-03", "2025-03-04", "2025-03-05"

	// Holds and the journal age on the database's clock, which --now does not set.
	century = "876000h"

	pollEvery = 20 * time.Millisecond
)

// railway is one seatgrid binary at work on a set of sources.
type railway struct {
	t         *testing.T
	binary    string
	databases []string
	// keys holds API keys by name. A key that still works is named after its role.
	keys map[string]string
	// server is the URL that calls go to.
	server string
}

// in returns the same railway for use in a subtest.
func (r railway) in(t *testing.T) *railway {
	r.t = t
	return &r
}

func (r *railway) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), r.binary, args...)
	cmd.Env = append(os.Environ(),
		"SEATGRID_DB="+strings.Join(r.databases, ","), "SEATGRID_SERVER="+r.server, "SEATGRID_KEY="+r.keys["ops"])
	return cmd
}

// run requires a command to succeed, and returns what it printed.
func (r *railway) run(args ...string) []byte {
	r.t.Helper()
	var complaints bytes.Buffer
	cmd := r.command(args...)
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	require.NoError(r.t, err, "seatgrid %s\n%s%s", strings.Join(args, " "), printed, &complaints)
	return printed
}

func (r *railway) importFeed(feed string) {
	r.t.Helper()
	r.run("import", "testdata/"+feed, "--plan", "testdata/plan.yaml", "--from", today, "--days", "3")
}

// serve starts a node, and directs calls to it once it is ready.
func (r *railway) serve(flags ...string) *process.Node {
	r.t.Helper()
	started, err := process.Start(process.Spec{
		Binary: r.binary,
		DB:     r.databases,
		Args:   slices.Concat([]string{"--now", railwayNow, "--retention", century}, flags),
		Log:    r.t.Output(),
	})
	require.NoError(r.t, err)
	r.t.Cleanup(started.Kill)
	ctx, cancel := context.WithTimeout(r.t.Context(), testcluster.Patience)
	defer cancel()
	require.NoError(r.t, started.AwaitReady(ctx))
	r.server = started.URL
	return started
}

// replayTo serves a scratch grid until the test ends, and returns a railway whose calls go to it.
func (r railway) replayTo(moment string) *railway {
	r.t.Helper()
	address, err := ports.FreeClusterAddress()
	require.NoError(r.t, err)
	scratch := r.command("cdc", "replay", "--to", moment, "--http", address)
	scratch.Stderr = r.t.Output()
	require.NoError(r.t, scratch.Start())
	r.t.Cleanup(func() { _ = scratch.Wait() }) // the end of the test has killed it
	r.server = "http://" + address
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		assert.Equal(t, http.StatusOK, testcluster.Call(t, http.MethodGet, r.server+"/readyz", "", nil).Status)
	}, testcluster.Patience, pollEvery)
	return &r
}

// call is a request to the API. Key is a name in railway.keys, or empty for a public call.
type call struct {
	Method         string `json:"method"`
	Path           string `json:"path"`
	Key            string `json:"key,omitempty"`
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	Body           string `json:"body,omitempty"`
}

func get(path, key string) call { return call{Method: http.MethodGet, Path: path, Key: key} }

func post(path, key, body string) call {
	return call{Method: http.MethodPost, Path: path, Key: key, Body: body}
}

func (r *railway) send(t require.TestingT, c call) testcluster.Reply {
	var headers []string
	if c.IdempotencyKey != "" {
		headers = []string{"Idempotency-Key", c.IdempotencyKey}
	}
	return testcluster.Call(t, c.Method, r.server+c.Path, r.keys[c.Key], []byte(c.Body), headers...)
}

// sql runs statements on a source, counted from 1.
func (r *railway) sql(source int, statements string) error {
	conn, err := pgx.Connect(r.t.Context(), r.databases[source-1])
	if err != nil {
		return err
	}
	defer conn.Close(r.t.Context())
	_, err = conn.Exec(r.t.Context(), statements)
	return err
}
