package client_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/client"
)

// These tests script the faults that a real node cannot be made to have on cue. The api package's
// tests use the client on real nodes.

// stub is a scripted node.
type stub struct {
	*httptest.Server
	peers []string
	lists atomic.Int32
	calls chan *http.Request
}

func newStub(t *testing.T, start func(http.Handler) *httptest.Server, handle http.HandlerFunc) *stub {
	s := &stub{calls: make(chan *http.Request, 100)}
	s.Server = start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/nodes" {
			s.lists.Add(1)
			assert.NoError(t, json.NewEncoder(w).Encode(map[string][]string{"nodes": s.peers}))
			return
		}
		s.calls <- r
		handle(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *stub) client(t *testing.T, o client.Options) *client.Client {
	o.Key, o.Transport = "sg_TEST", s.Client().Transport
	c, err := client.New(s.URL, o)
	require.NoError(t, err)
	return c
}

func replying(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func refusing(status int, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, `{"code":"scripted","detail":"no"}`)
	}
}

func hangingUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func frozen(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // else the server does not notice the caller leave
	<-r.Context().Done()
}

func TestAWriteMovesOnWithTheSameKey(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{"hang-up": hangingUp, "frozen": frozen, "503": refusing(http.StatusServiceUnavailable)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bad, good := newStub(t, httptest.NewServer, fault), newStub(t, httptest.NewServer, replying(`{"admit":true,"position":"1-1-1"}`))
			bad.peers = []string{bad.URL, good.URL}
			c := bad.client(t, client.Options{Timeout: 2 * time.Second})
			for range 2 {
				verdict, err := c.CheckGate(t.Context(), client.GateCheck{})
				require.NoError(t, err)
				assert.True(t, verdict.Admit)
			}
			key := (<-bad.calls).Header.Get("Idempotency-Key")
			assert.NotEmpty(t, key)
			assert.Equal(t, key, (<-good.calls).Header.Get("Idempotency-Key"))
			assert.NotEqual(t, key, (<-good.calls).Header.Get("Idempotency-Key"))
			assert.Equal(t, [2]int32{1, 1}, [2]int32{bad.lists.Load(), good.lists.Load()}, "the list is read at the start and after a failure")
		})
	}
}

func TestRetriesAreBounded(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status     int
		retryAfter string
		calls      int
		least      time.Duration
	}{
		{http.StatusBadRequest, "", 1, 0},
		{http.StatusTooManyRequests, "1", 2, time.Second},
		{http.StatusServiceUnavailable, "3600", 1, 0},
	} {
		node, began := newStub(t, httptest.NewServer, refusing(c.status, "Retry-After", c.retryAfter)), time.Now()
		_, err := node.client(t, client.Options{Attempts: 2}).Status(t.Context())
		var p *client.Problem
		require.ErrorAs(t, err, &p)
		assert.Equal(t, c.status, p.Status)
		assert.Len(t, node.calls, c.calls)
		assert.GreaterOrEqual(t, time.Since(began), c.least)
	}

	ctx, cancel := context.WithCancel(t.Context())
	node := newStub(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) { cancel(); frozen(w, r) })
	_, err := node.client(t, client.Options{}).Status(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestNothingStepsDownFromHTTPS(t *testing.T) {
	t.Parallel()
	plain := newStub(t, httptest.NewServer, replying(`{}`))
	for _, fault := range []http.HandlerFunc{refusing(http.StatusServiceUnavailable), refusing(http.StatusTemporaryRedirect, "Location", plain.URL)} {
		secure := newStub(t, httptest.NewTLSServer, fault)
		secure.peers = []string{plain.URL}
		_, err := secure.client(t, client.Options{Attempts: 2}).Status(t.Context())
		require.Error(t, err)
	}
	assert.Empty(t, plain.calls)
	assert.Zero(t, plain.lists.Load())
}

func TestReadsCarryTheLatestWriteOfEachSource(t *testing.T) {
	t.Parallel()
	node := newStub(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"admit":true,"position":%q}`, strings.TrimPrefix(r.Header.Get("Idempotency-Key"), "at:"))
	})
	c := node.client(t, client.Options{})
	write := func(position string) {
		_, err := c.CheckGate(t.Context(), client.GateCheck{IdempotencyKey: "at:" + position})
		require.NoError(t, err)
		<-node.calls
	}
	read := func(f client.Freshness) url.Values {
		_, err := c.Lookup(t.Context(), client.Document{}, f)
		require.NoError(t, err)
		return (<-node.calls).URL.Query()
	}
	assert.Empty(t, read(client.Freshness{}))
	for _, position := range []string{"1-f-1", "2-5-5.1-10-2", "1-e-1"} {
		write(position)
	}
	query := read(client.Freshness{After: "3-1-1"})
	assert.ElementsMatch(t, []string{"1-10-2", "2-5-5", "3-1-1"}, strings.Split(query.Get("after"), "."))
	assert.False(t, query.Has("consistent"))

	write("")
	for range 2 {
		assert.Equal(t, "true", read(client.Freshness{}).Get("consistent"))
	}
	assert.Equal(t, url.Values{"max_staleness": {"1ns"}}, read(client.Freshness{MaxStaleness: 1}), "so fresh an answer has every write")
}

func TestAWatchLeavesANodeThatCannotVouch(t *testing.T) {
	t.Parallel()
	stale := newStub(t, httptest.NewServer, replying("id: 1-1-1\ndata: {\"position\":\"1-1-1\"}\n\n: {}\n\nevent: problem\ndata: {\"status\":503}\n\n"))
	fresh := newStub(t, httptest.NewServer, replying("id: 1-2-2\ndata: {\"position\":\"1-2-2\"}\n\n"))
	stale.peers = []string{fresh.URL}
	var seen []client.Position
	for answer, err := range stale.client(t, client.Options{}).Watch(t.Context(), client.Query{}, client.Freshness{}) {
		require.NoError(t, err)
		if seen = append(seen, answer.Position); len(seen) == 2 {
			break
		}
	}
	assert.Equal(t, []client.Position{"1-1-1", "1-2-2"}, seen)
	assert.Equal(t, "1-1-1", (<-fresh.calls).Header.Get("Last-Event-ID"))
}

func TestAnAuditThatBreaksOffIsAnError(t *testing.T) {
	t.Parallel()
	node := newStub(t, httptest.NewServer, replying(`{"done":1,"total":4}`+"\n"))
	done := 0
	_, err := node.client(t, client.Options{}).Verify(t.Context(), false, func(d, _ int) { done = d })
	require.ErrorIs(t, err, io.EOF)
	assert.Equal(t, 1, done)
}

func TestServerAddresses(t *testing.T) {
	t.Parallel()
	node := newStub(t, httptest.NewServer, replying(`{}`))
	for _, address := range []string{node.URL + "/", " " + strings.TrimPrefix(node.URL, "http://")} {
		c, err := client.New(address, client.Options{})
		require.NoError(t, err)
		require.NoError(t, c.Alive(t.Context()))
		assert.Equal(t, "/healthz", (<-node.calls).URL.Path)
	}
	for _, address := range []string{"", "postgres://user:secret@127.0.0.1/db"} {
		_, err := client.New(address, client.Options{})
		require.ErrorContains(t, err, "HTTP address")
	}
}
