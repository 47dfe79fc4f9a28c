package main

import (
	"maps"
	"net"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const composeFile = "../../docker-compose.yml"

func TestComposeAcceptsTheFile(t *testing.T) {
	t.Parallel()
	compose, err := exec.LookPath("docker-compose")
	if err != nil {
		t.Skip("docker-compose is not on PATH")
	}
	output, err := exec.CommandContext(t.Context(), compose, "--file", composeFile, "config", "--quiet").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Empty(t, string(output))
}

type service struct {
	Command, Ports []string
	Environment    map[string]string
	DependsOn      map[string]struct{ Condition string } `yaml:"depends_on"`
	Healthcheck    struct{ Test []string }
}

// TestComposeServicesAsLocalProcesses changes only their addresses, their folder and the password.
func TestComposeServicesAsLocalProcesses(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(composeFile)
	require.NoError(t, err)
	var file struct{ Services map[string]service }
	require.NoError(t, yaml.Unmarshal(text, &file))

	postgres, settings := file.Services["postgres"], map[string]string{"wal_level": "replica", "max_replication_slots": "10", "max_wal_senders": "10"}
	assert.Empty(t, postgres.Ports)
	for _, word := range postgres.Command {
		if name, value, ok := strings.Cut(word, "="); ok {
			settings[name] = value
		}
	}
	address, err := pgtest.Server(t, pgtest.Options{Settings: settings}).CreateDatabase(t.Context(), postgres.Environment["POSTGRES_DB"])
	require.NoError(t, err)
	db, err := url.Parse(address)
	require.NoError(t, err)
	password, _ := db.User.Password()
	swaps := []string{"postgres:5432", db.Host, postgres.Environment["POSTGRES_PASSWORD"], password, "/data", t.TempDir()}
	names := slices.Sorted(maps.Keys(file.Services))
	for _, name := range names {
		for _, published := range file.Services[name].Ports {
			outside, inside, err := net.SplitHostPort(strings.TrimPrefix(published, "127.0.0.1:"))
			require.NoError(t, err, "%s is not on loopback alone", published)
			require.Equal(t, inside, outside)
			http := freeAddress(t)
			swaps = append(swaps, "0.0.0.0:"+inside, http, "127.0.0.1:"+inside, http, name+":7400", freeAddress(t))
		}
	}
	local := func(words ...string) (swapped []string) {
		for _, word := range words {
			swapped = append(swapped, strings.NewReplacer(swaps...).Replace(word))
		}
		return swapped
	}
	in := func(name string) (sh shell) {
		for variable, value := range file.Services[name].Environment {
			sh.env = append(sh.env, local(variable+"="+value)...)
		}
		return shell{t, sh.env}
	}

	up := func() (nodes []job) {
		started := map[string]bool{"postgres": true}
		var start func(name string)
		start = func(name string) {
			if started[name] {
				return
			}
			started[name] = true
			s := file.Services[name]
			for needed := range s.DependsOn {
				start(needed)
			}
			if s.Healthcheck.Test == nil {
				in(name).ok(local(s.Command...)...)
			} else {
				nodes = append(nodes, in(name).start(local(s.Command...)...))
			}
		}
		for _, name := range names {
			start(name)
		}
		for _, name := range names {
			if check := file.Services[name].Healthcheck.Test; name != "postgres" && check != nil {
				require.Equal(t, []string{"CMD", "seatgrid"}, check[:2])
				in(name).await("ready", local(check[2:]...)...)
			}
		}
		return nodes
	}

	nodes := up()
	sh := in("node1").with(local("SEATGRID_SERVER=http://127.0.0.1:8080")...)
	sh = sh.with("SEATGRID_KEY=" + strings.TrimSpace(sh.ok("keys", "add", "me", "--role", "ops")))
	testcluster.Await(t, func(collect *assert.CollectT) {
		status := decode[wire.Status](t, sh.ok("status", "--json"))
		require.True(collect, status.Healthy, status.Verdict)
		require.Len(collect, status.Nodes, 3)
	})
	sh.ok("simulate", "--count", "20", "--rate", "0")
	stop(nodes...)

	up()
	sh.await("no differences", "verify")
	again := decode[importSummary](t, sh.ok(append(local(file.Services["import"].Command...), "--json")...))
	assert.EqualValues(t, 1, again.Version, "a second start imported again")
}
