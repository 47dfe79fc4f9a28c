package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/ports"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/process"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// binary is built once, beside the test's own, in a folder that go test removes.
var binary = sync.OnceValues(func() (string, error) { return process.Build(context.Background(), filepath.Dir(os.Args[0])) })

func TestMain(m *testing.M) { pgtest.Main(m) }

// shell runs the real binary, with only the given SEATGRID_ variables.
type shell struct {
	t   *testing.T
	env []string
}

// shellFor has the variables that an operator of a cluster would export.
func shellFor(t *testing.T, c *testcluster.Cluster) shell {
	return shell{t, []string{"SEATGRID_DB=" + strings.Join(c.URLs, ","), "SEATGRID_SERVER=" + c.Nodes[0].URL, "SEATGRID_KEY=" + c.Keys[state.RoleOps]}}
}

func (s shell) with(variables ...string) shell { return shell{s.t, slices.Concat(s.env, variables)} }

func (s shell) command(args ...string) *exec.Cmd {
	path, err := binary()
	require.NoError(s.t, err)
	cmd := exec.CommandContext(s.t.Context(), path, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SEATGRID_") }), s.env...)
	return cmd
}

func (s shell) run(args ...string) (stdout, stderr string, err error) {
	var out, errs strings.Builder
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	err = cmd.Run()
	return out.String(), errs.String(), err
}

// ok requires success, and returns stdout.
func (s shell) ok(args ...string) string {
	s.t.Helper()
	stdout, stderr, err := s.run(args...)
	require.NoError(s.t, err, "%v: %s", args, stderr)
	return stdout
}

// fails requires an error on stderr alone, and returns it.
func (s shell) fails(args ...string) string {
	s.t.Helper()
	stdout, stderr, err := s.run(args...)
	require.Error(s.t, err, "%v: %s", args, stdout)
	assert.Empty(s.t, stdout, args)
	assert.NotContains(s.t, stderr, "goroutine", args)
	return stderr
}

// await repeats a command until it succeeds and prints a text.
func (s shell) await(text string, args ...string) {
	s.t.Helper()
	testcluster.Await(s.t, func(t *assert.CollectT) {
		stdout, stderr, err := s.run(args...)
		require.NoError(t, err, stderr)
		require.Contains(t, stdout, text)
	})
}

// job is a command in the background.
type job struct {
	*exec.Cmd
	t      *testing.T
	output string
}

func (s shell) start(args ...string) job {
	j := job{s.command(args...), s.t, filepath.Join(s.t.TempDir(), "output")}
	file, err := os.Create(j.output)
	require.NoError(s.t, err)
	defer file.Close()
	j.Stdout, j.Stderr = file, file
	require.NoError(s.t, j.Start())
	s.t.Cleanup(func() {
		if _ = j.Wait(); s.t.Failed() { // the test's context has killed it
			s.t.Log(args, j.printed())
		}
	})
	return j
}

func (j job) printed() string {
	text, _ := os.ReadFile(j.output)
	return string(text)
}

func (j job) await(text string) {
	j.t.Helper()
	testcluster.Await(j.t, func(t *assert.CollectT) { require.Contains(t, j.printed(), text) })
}

// stop sends SIGTERM to all the jobs at once, and requires clean exits.
func stop(jobs ...job) {
	for _, j := range jobs {
		require.NoError(j.t, j.Process.Signal(syscall.SIGTERM))
	}
	for _, j := range jobs {
		require.NoError(j.t, j.Wait(), j.printed())
	}
}

func freeAddress(t *testing.T) string {
	address, err := ports.FreeClusterAddress()
	require.NoError(t, err)
	return address
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}
