package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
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

// server is the part that a Node and a Scratch have in common: a grid that answers over HTTP.
type server struct {
	Grid    *grid.Grid
	Cluster *source.Cluster
	API     *api.Server
	// URL is where the node's own machine can call it.
	URL string

	registry state.Registry
	importer importer.Importer
	// gridID is set before the grid is joined. A scratch grid has none.
	gridID     state.GridID
	httpConfig HTTPConfig
	listener   net.Listener
	http       *http.Server
	metrics    *prometheus.Registry
	keys       *keyring
	// railway is nil until there is a timetable.
	railway atomic.Pointer[compute.Railway]
	// localTasks run until Close, and watchTasks until HTTP stops.
	localTasks, watchTasks taskGroup
}

// open connects to the sources and creates the grid. It takes the HTTP port first, so that a clash is
// reported before anything slow.
func (s *server) open(ctx context.Context, urls []string, address string, httpConfig HTTPConfig) (err error) {
	s.httpConfig = httpConfig
	s.metrics = prometheus.NewRegistry()
	s.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if err := s.listen(address); err != nil {
		return err
	}
	if s.Cluster, err = source.Open(ctx, urls); err != nil {
		return err
	}
	s.registry = state.RegistryOf(s.Cluster)
	s.importer = importer.New(s.Cluster)
	config := grid.Config{Sources: len(s.Cluster.Sources), Key: s.gridKey, Log: httpConfig.Log}
	config.Answerers[compute.Kind] = compute.Answerer(s.railway.Load)
	config.Answerers[index.Kind] = index.Answer
	s.Grid = grid.New(config)
	s.keys = newKeyring(s.registry, s.Grid)
	return s.keys.refresh(ctx)
}

// listen binds the HTTP port, and sets URL.
func (s *server) listen(address string) error {
	resolved, err := s.httpConfig.httpAddress(address)
	if err != nil {
		return err
	}
	listening := net.ListenConfig{Control: api.LimitUnsent}
	if s.listener, err = listening.Listen(context.Background(), "tcp", resolved.String()); err != nil {
		return fmt.Errorf("%w; choose another address with --http", err)
	}
	at := *s.listener.Addr().(*net.TCPAddr)
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	if s.httpConfig.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(s.httpConfig.TLSCert, s.httpConfig.TLSKey)
		if err != nil {
			return fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		s.URL = "https://" + at.String()
		s.listener = tls.NewListener(s.listener, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}})
	} else {
		s.URL = "http://" + at.String()
		s.listener = api.Gathering(s.listener)
	}
	return nil
}

func (s *server) gridKey(purpose string) []byte {
	return s.registry.GridKey(s.gridID, purpose)
}

func (s *server) apiConfig(now func() rail.Instant, refresh func(context.Context) error) api.Config {
	return api.Config{
		Settings: s.httpConfig.Settings, Grid: s.Grid, Cluster: s.Cluster, Now: now, Refresh: refresh,
		Key: s.keys.find, Metrics: s.metrics, Log: s.httpConfig.Log,
	}
}

// useCatalog makes the grid and the API answer from a timetable and its window.
func (s *server) useCatalog(catalog *importer.Catalog) {
	railway := compute.NewRailway(catalog.Timetable, rail.Edition{Version: catalog.Version, LastDay: catalog.Window.Last})
	s.railway.Store(railway)
	s.API.Use(railway, catalog.Window)
}

// Railway returns the node's timetable, or nil before the first import.
func (s *server) Railway() *compute.Railway { return s.railway.Load() }

// repeat starts a chore as a local task.
func (s *server) repeat(chore pace.Chore) { s.repeatIn(&s.localTasks, chore) }

func (s *server) repeatIn(group *taskGroup, chore pace.Chore) {
	group.start(func(ctx context.Context) { chore.Run(ctx, s.httpConfig.Log) })
}

// serve starts to answer HTTP.
func (s *server) serve() {
	s.repeat(pace.Chore{Name: "read the API keys", Every: keysEvery, Timeout: 2 * keysTimeout, Do: s.keys.refresh})
	s.http = api.HTTPServer(s.API, s.httpConfig.Log)
	s.watchTasks.start(s.API.Run)
	s.localTasks.start(s.API.KeepRunning)
	s.localTasks.start(func(context.Context) {
		if err := s.http.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			s.httpConfig.Log.Error("HTTP has stopped", "error", err)
		}
	})
}

// AwaitReady returns once the node can answer for every partition, or says why it cannot.
func (s *server) AwaitReady(ctx context.Context) error {
	var cause error
	for alive := true; alive; alive = pace.Sleep(ctx, 20*time.Millisecond) {
		err := s.API.Ready(ctx)
		if err == nil {
			return nil
		}
		// Once ctx has ended, an earlier error says more than this one.
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
	}
	return fmt.Errorf("not ready: %w", cause)
}

// Close stops at once. It may be called again.
func (s *server) Close() {
	s.watchTasks.stop()
	if s.http != nil {
		s.http.Close()
	}
	if s.listener != nil {
		s.listener.Close()
	}
	s.localTasks.stop()
	if s.Grid != nil {
		s.Grid.Close()
	}
	if s.Cluster != nil {
		s.Cluster.Close()
	}
}
