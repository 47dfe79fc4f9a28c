package api_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// logBook keeps all that the nodes log, at every level.
type logBook struct {
	mu   sync.Mutex
	text []byte
}

func (l *logBook) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, line...)
	return len(line), nil
}

func (l *logBook) bytes() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.Clone(l.text)
}

func (l *logBook) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func nameOf(passenger int) string {
	_, name := simulate.Passenger(passenger)
	return name
}

// errorBodies sends a document and a name to every call that takes a body, in right and wrong places.
func (n network) errorBodies(t *testing.T) (bodies []byte) {
	for _, route := range n.Nodes[0].API.Calls() {
		if route.Method != http.MethodPost || route.Path == "/v1/verify" {
			continue
		}
		for _, form := range []string{
			`{"id_number":"%[1]s","name":"%[2]s"}`,
			`{"id_number":"%[1]s","station":"%[1]s","direction":"entry","name":"%[2]s"}`,
			`{"id_number":"%[1]s","station":"VNP","direction":"%[2]s"}`,
			`{"id_number":%[1]s,"name":["%[2]s"]}`,
			`{"id_number":["%[1]s"],"name":"%[2]s"}`,
			`{"passengers":[{"id_type":"%[1]s","id_number":"%[1]s","name":"%[2]s","wish":"%[2]s"}],"legs":[{"trip_id":"G1"}]}`,
			`{"id_number":"%[1]s" "%[2]s"`,
			`"%[1]s %[2]s"`,
		} {
			if reply := n.send(t, examplePath(route.Path), fmt.Sprintf(form, documentOf(0).Number, nameOf(0))); reply.Status >= http.StatusBadRequest {
				bodies = append(bodies, reply.Body...)
			}
		}
	}
	return append(bodies, n.send(t, "/v1/tickets/"+documentOf(0).Number+"x/collect", "{}").Body...)
}

func testPrivacy(t *testing.T, n network, log *logBook) {
	n.RequireVerified(t) // which writes checkpoints
	places := map[string][]byte{"error bodies": n.errorBodies(t), "status": n.send(t, "/v1/status", "").Body}
	for i, node := range n.Nodes {
		metrics, err := n.client(t, i).Metrics(t.Context())
		require.NoError(t, err)
		places["metrics"] = append(places["metrics"], metrics...)
		for source := range rail.Source(len(n.Store.Sources)) {
			node.Grid.Copies(source).View(func(copies *grid.Copies) {
				for p := range copies.Warm().All() {
					places["grid"], err = copies[p].AppendBinary(places["grid"])
					assert.NoError(t, err)
				}
			})
		}
	}
	for _, source := range n.Store.Sources {
		for _, table := range []string{"journal", "checkpoint_chunks"} {
			var data []byte
			require.NoError(t, source.Pool.QueryRow(t.Context(), `SELECT string_agg(data, '') FROM seatgrid.`+table).Scan(&data))
			places[table] = append(places[table], data...)
		}
	}
	places["logs"] = log.bytes()

	key, hashes := n.Store.DocumentKey(), map[string]int{}
	for place, content := range places {
		require.NotEmpty(t, content, place)
		for passenger := range testcluster.Passengers {
			document, name := simulate.Passenger(passenger)
			require.False(t, bytes.Contains(content, []byte(document.Number)), "a document number is in the %s", place)
			require.False(t, bytes.Contains(content, []byte(name)), "a name is in the %s", place)
			if hash := key.Hash(document); bytes.Contains(content, hash[:]) {
				hashes[place]++
			}
		}
	}
	for _, place := range []string{"grid", "journal", "checkpoint_chunks"} {
		assert.Positive(t, hashes[place], "the %s must hold these passengers, uncompressed, for the search to mean anything", place)
	}
}
