package node_test

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// scrape returns a node's metrics by series.
func scrape(t require.TestingT, c *testcluster.Cluster, n *node.Node) map[string]float64 {
	reply := testcluster.Call(t, http.MethodGet, n.URL+"/metrics", c.Keys[state.RoleOps], nil)
	require.Equal(t, http.StatusOK, reply.Status)
	metrics := map[string]float64{}
	for _, match := range regexp.MustCompile(`(?m)^(seatgrid_.*) (\S+)$`).FindAllStringSubmatch(string(reply.Body), -1) {
		value, err := strconv.ParseFloat(match[2], 64)
		require.NoError(t, err)
		metrics[match[1]] = value
	}
	return metrics
}

func TestAStalledStreamShowsInStatusAndMetrics(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Days: 1, Sources: 2})
	n := c.Nodes[0]
	var walsender int
	require.NoError(t, c.Store.Sources[1].Pool.QueryRow(t.Context(), `
		SELECT active_pid FROM pg_replication_slots WHERE database = current_database() AND NOT temporary`).Scan(&walsender))
	require.NoError(t, syscall.Kill(walsender, syscall.SIGSTOP))
	resume := sync.OnceFunc(func() { assert.NoError(t, syscall.Kill(walsender, syscall.SIGCONT)) })
	defer resume()
	c.Simulate(1, 20)

	testcluster.Await(t, func(t *assert.CollectT) {
		status := testcluster.Decode[wire.Status](t, testcluster.Call(t, http.MethodGet, n.URL+"/v1/status", c.Keys[state.RoleOps], nil), http.StatusOK)
		require.False(t, status.Healthy)
		require.Contains(t, status.Verdict, "source 2 is stalled")
		require.Equal(t, string(n.Grid.Address()), status.Sources[1].Leader)
		metrics := scrape(t, c, n)
		require.Zero(t, metrics["seatgrid_healthy"])
		require.Less(t, metrics[`seatgrid_lag_seconds{source="1"}`], 3.0)
		require.Greater(t, metrics[`seatgrid_lag_seconds{source="2"}`], 3.0)
		require.Positive(t, metrics[`seatgrid_lag_bytes{source="2"}`])
		require.Positive(t, metrics[`seatgrid_retained_wal_bytes{source="2"}`])
	})
	resume()
	testcluster.Await(t, func(t *assert.CollectT) { require.Equal(t, 1.0, scrape(t, c, n)["seatgrid_healthy"]) })
}

func TestAlertsAndRunbookMatchTheMetrics(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Days: 1})
	// Some metrics exist only for a followed database.
	require.NoError(t, followed.NewStore(c.Store).SetDatabases(t.Context(), []string{"north"}, []string{"*"}))
	testcluster.Call(t, http.MethodGet, c.Nodes[0].URL+"/metrics", "", nil) // a failure to count
	reply := testcluster.Call(t, http.MethodGet, c.Nodes[0].URL+"/metrics", c.Keys[state.RoleOps], nil)
	runbook, err := os.ReadFile("../../docs/runbook.md")
	require.NoError(t, err)
	exported := []string{"seatgrid_troubles", "seatgrid_write_back_pending", "seatgrid_write_back_oldest_seconds"} // these have no series while all is well
	for _, match := range regexp.MustCompile(`# TYPE (seatgrid_\w+)`).FindAllStringSubmatch(string(reply.Body), -1) {
		exported = append(exported, match[1])
		assert.True(t, strings.Contains(string(runbook), "`"+match[1]+"`"), "docs/runbook.md does not describe %s", match[1])
	}

	var file struct {
		Groups []struct {
			Rules []struct {
				Alert, Expr string
				Annotations struct{ Runbook string }
			}
		}
	}
	text, err := os.ReadFile("../../deploy/alerts.yml")
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &file))
	require.NotEmpty(t, file.Groups[0].Rules)
	for _, rule := range file.Groups[0].Rules {
		named := regexp.MustCompile(`seatgrid_\w+`).FindAllString(rule.Expr, -1)
		assert.NotEmpty(t, named)
		assert.Subset(t, exported, named)
		assert.Equal(t, "docs/runbook.md#"+strings.ToLower(rule.Alert), rule.Annotations.Runbook)
		assert.True(t, strings.Contains(string(runbook), "\n### "+rule.Alert+"\n"), "docs/runbook.md has no entry for %s", rule.Alert)
	}

	dashboard, err := os.ReadFile("../../deploy/dashboard.json")
	require.NoError(t, err)
	require.True(t, json.Valid(dashboard))
	plotted := regexp.MustCompile(`seatgrid_\w+`).FindAllString(string(dashboard), -1)
	require.NotEmpty(t, plotted)
	for _, name := range plotted {
		histogram := strings.TrimSuffix(strings.TrimSuffix(name, "_bucket"), "_count")
		assert.Contains(t, exported, histogram)
	}
}

func TestLogsAreQuietWhenAllIsWell(t *testing.T) {
	t.Parallel()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	c := testcluster.Start(t, testcluster.Options{Nodes: 2, Days: 1, Configure: func(config *node.Config) {
		config.Log = slog.New(slog.NewTextHandler(log, nil))
	}})
	started, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	assert.NotRegexp(t, "level=(WARN|ERROR)", string(started))

	c.Simulate(1, 200)
	c.RequireAnswers(t, c.RandomQueries(1, 10)...)
	c.RequireVerified(t)
	scrape(t, c, c.Nodes[0])
	testcluster.Call(t, http.MethodGet, c.Nodes[0].URL+"/v1/availability?from=nowhere", "", nil)
	all, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	assert.Empty(t, string(all[len(started):]))
}

func TestTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	c := testcluster.Start(t, testcluster.Options{Days: 1, Configure: func(config *node.Config) {
		config.TLSCert, config.TLSKey = write("CERTIFICATE", lender.Certificate().Raw), write("PRIVATE KEY", key)
	}})
	url := c.Nodes[0].URL
	assert.Equal(t, []string{url}, c.Nodes[0].Nodes())
	for scheme, status := range map[string]int{"https": http.StatusOK, "http": http.StatusBadRequest} {
		response, err := lender.Client().Get(strings.Replace(url, "https", scheme, 1) + c.RandomQueries(1, 1)[0].Path())
		require.NoError(t, err)
		response.Body.Close()
		assert.Equal(t, status, response.StatusCode, scheme)
	}

	config := c.Config()
	config.TLSKey = config.TLSCert
	_, err = node.Start(context.Background(), c.URLs, config)
	require.ErrorContains(t, err, "--tls-key")
}
