package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// base is what a node of a cluster shares with a scratch grid.
type base struct {
	Grid    *grid.Grid
	Cluster *source.Cluster
	API     *api.Server
	// URL is where the node's own machine can call it.
	URL string

	// gridID is set before the grid is joined. A scratch grid has none.
	gridID   state.GridID
	front    HTTPConfig
	listener net.Listener
	http     *http.Server
	metrics  *prometheus.Registry
	keys     *keyring
	railway  atomic.Pointer[compute.Railway]
	// work lasts until Close, and streams until HTTP stops.
	work, streams taskGroup
}

// taskGroup is goroutines that stop together.
type taskGroup struct {
	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
}

func (c *taskGroup) start(task func(context.Context)) {
	if c.ctx == nil {
		c.ctx, c.cancel = context.WithCancel(context.Background())
	}
	c.tasks.Go(func() { task(c.ctx) })
}

func (c *taskGroup) stop() {
	if c.cancel != nil {
		c.cancel()
	}
	c.tasks.Wait()
}

// open takes the HTTP port first, so that a clash is reported before anything slow.
func (b *base) open(ctx context.Context, urls []string, address string, front HTTPConfig) (err error) {
	b.front, b.metrics = front, prometheus.NewRegistry()
	b.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	resolved, err := front.httpAddress(address)
	if err != nil {
		return err
	}
	if b.listener, err = net.Listen("tcp", resolved.String()); err != nil {
		return fmt.Errorf("%w; choose another address with --http", err)
	}
	at := *b.listener.Addr().(*net.TCPAddr)
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	if b.URL = "http://" + at.String(); front.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(front.TLSCert, front.TLSKey)
		if err != nil {
			return fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		b.URL = "https://" + at.String()
		b.listener = tls.NewListener(b.listener, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}})
	} else {
		b.listener = api.Gathering(b.listener)
	}
	if b.Cluster, err = source.Open(ctx, urls); err != nil {
		return err
	}
	config := grid.Config{Sources: len(b.Cluster.Sources), Key: b.gridKey, Log: front.Log}
	config.Answerers[compute.Kind], config.Answerers[index.Kind] = compute.Answerer(b.railway.Load), index.Answer
	b.Grid = grid.New(config)
	b.keys = newKeyring(b.Cluster, b.Grid)
	return b.keys.refresh(ctx)
}

func (b *base) gridKey(purpose string) []byte {
	return state.RegistryOf(b.Cluster).GridKey(b.gridID, purpose)
}

func (b *base) apiConfig(now func() rail.Instant, refresh func(context.Context) error) api.Config {
	return api.Config{
		Settings: b.front.Settings, Grid: b.Grid, Cluster: b.Cluster, Now: now, Refresh: refresh,
		Key: b.keys.find, Metrics: b.metrics, Log: b.front.Log,
	}
}

func (b *base) use(catalog *importer.Catalog) {
	railway := compute.NewRailway(catalog.Timetable, rail.Edition{Version: catalog.Version, LastDay: catalog.Window.Last})
	b.railway.Store(railway)
	b.API.Use(railway, catalog.Window)
}

// Railway returns the node's timetable, or nil before the first import.
func (b *base) Railway() *compute.Railway { return b.railway.Load() }

func (b *base) repeat(chore pace.Chore) {
	b.work.start(func(ctx context.Context) { chore.Run(ctx, b.front.Log) })
}

func (b *base) serve() {
	b.repeat(pace.Chore{Name: "read the API keys", Every: keysEvery, Timeout: 2 * keysTimeout, Do: b.keys.refresh})
	b.http = api.HTTPServer(b.API, b.front.Log)
	b.streams.start(b.API.Run)
	b.work.start(func(context.Context) {
		if err := b.http.Serve(b.listener); !errors.Is(err, http.ErrServerClosed) {
			b.front.Log.Error("HTTP has stopped", "error", err)
		}
	})
}

// AwaitReady returns once the node can answer for every partition, or says why it cannot.
func (b *base) AwaitReady(ctx context.Context) error {
	var cause error
	for alive := true; alive; alive = pace.Sleep(ctx, 20*time.Millisecond) {
		err := b.API.Ready(ctx)
		if err == nil {
			return nil
		}
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
	}
	return fmt.Errorf("not ready: %w", cause)
}

// Close stops at once. It may be called again.
func (b *base) Close() {
	b.streams.stop()
	if b.http != nil {
		b.http.Close()
	}
	if b.listener != nil {
		b.listener.Close()
	}
	b.work.stop()
	if b.Grid != nil {
		b.Grid.Close()
	}
	if b.Cluster != nil {
		b.Cluster.Close()
	}
}
