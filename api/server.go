// Package api serves seatgrid over HTTP.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/gate"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

// Limits on a request.
const (
	MaxHeaderBytes = 16 << 10
	MaxBodyBytes   = 64 << 10
	MaxBatchBytes  = 1 << 20
	writeTimeout   = 45 * time.Second
)

// Settings are the operator's choices. The tags make them flags.
type Settings struct {
	EntryWindow    time.Duration `default:"2h" help:"How long before departure a gate admits."`
	StationChange  time.Duration `default:"20m" help:"Least time to change trains within a station."`
	CityChange     time.Duration `default:"2h" help:"Least time to change trains across a city."`
	WaitlistCutoff time.Duration `default:"2h" help:"How long before departure the waitlist closes."`
	MaxWatchers    int           `default:"50000" help:"Most open watch streams on this node."`
	AllowPlainHTTP bool          `name:"allow-plain-http" help:"Serve and advertise HTTP without TLS even on a public address."`
	RateLimits     `embed:""`
}

// Config is what a server stands on.
type Config struct {
	// Settings are those to start with. See UseSettings.
	Settings
	Grid    *grid.Grid
	Cluster *source.Cluster
	// Now is the railway's clock.
	Now func() rail.Instant
	// Refresh loads the newest timetable and hands it to Use.
	Refresh func(context.Context) error
	// Key returns the live API key with a hash.
	Key func(context.Context, state.KeyHash) (state.Key, bool)
	// Operator is nil on a scratch grid, which stands in the past and writes nothing.
	Operator Operator
	// Booking is nil on a scratch grid too.
	Booking *booking.Service
	Metrics *prometheus.Registry
	Log     *slog.Logger
}

// Server is one node's HTTP interface.
type Server struct {
	Limiter *Limiter

	config      Config
	engine      *gin.Engine
	settings    atomic.Pointer[Settings]
	suspended   atomic.Pointer[string] // why, or nil
	edition     atomic.Pointer[edition]
	documentKey rail.DocumentKey
	barriers    []source.Barrier
	gates       *gate.Service
	watchers    *watchers
	requests    *requestMetrics
}

// route is one call. With no roles it is public; ops may call everything.
type route struct {
	method, path string
	roles        []state.Role
	handle       func(*gin.Context) error
	// live routes are refused by a scratch grid.
	live bool
}

var (
	gateRole    = []state.Role{state.RoleGate}
	salesRole   = []state.Role{state.RoleSales}
	monitorRole = []state.Role{state.RoleMonitor}
	opsRole     = []state.Role{state.RoleOps}
)

func (s *Server) routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	return []route{
		{get, "/v1/availability", nil, s.availability, false},
		{post, "/v1/availability/batch", nil, s.batch, false},
		{get, "/v1/availability/watch", nil, s.watch, false},
		{get, "/v1/journeys", nil, s.journeys, false},
		{get, "/v1/stations", nil, s.stations, false},
		{get, "/v1/timetable", nil, s.timetable, false},
		{get, "/v1/runs/*run", nil, s.run, false},
		{get, "/v1/nodes", nil, s.nodes, false},
		{get, "/healthz", nil, s.healthz, false},
		{get, "/readyz", nil, s.readyz, false},
		{post, "/v1/tickets/lookup", []state.Role{state.RoleGate, state.RoleSales}, s.lookup, false},
		{post, "/v1/gates/check", gateRole, s.gateCheck, true},
		{post, "/v1/tickets/:id/collect", gateRole, s.collect, true},
		{get, "/metrics", monitorRole, s.metrics, false},
		{get, "/v1/status", monitorRole, s.status, true},
		{post, "/v1/verify", opsRole, s.verify, true},
		{post, "/v1/replay", opsRole, s.replay, true},
	}
}

func init() { gin.SetMode(gin.ReleaseMode) }

// New returns a server that answers 503 until it is given a timetable.
func New(c Config) *Server {
	s := &Server{
		Limiter: newLimiter(), config: c, engine: gin.New(), documentKey: c.Cluster.DocumentKey(),
		barriers: make([]source.Barrier, len(c.Cluster.Sources)), watchers: newWatchers(), requests: newRequestMetrics(c.Metrics),
	}
	s.gates = gate.NewService(c.Grid, c.Cluster, c.Log)
	for i, source := range c.Cluster.Sources {
		s.barriers[i].Source = source
	}
	s.UseSettings(c.Settings)
	s.registerGauges()
	s.trustProxies()
	s.engine.HandleMethodNotAllowed, s.engine.RedirectTrailingSlash = true, false
	s.engine.NoRoute(func(c *gin.Context) {
		s.fail(c, problem(http.StatusNotFound, "no_such_call", "there is no such call; /openapi.yaml lists them"))
	})
	s.engine.NoMethod(func(c *gin.Context) {
		s.fail(c, problem(http.StatusMethodNotAllowed, "wrong_method", "this call takes "+c.Writer.Header().Get("Allow")))
	})
	for _, r := range slices.Concat(s.routes(), s.orderRoutes(), s.openAPIRoutes(), s.pageRoutes()) {
		s.engine.Handle(r.method, r.path, s.handler(r))
	}
	return s
}

func (s *Server) handler(r route) gin.HandlerFunc {
	observe := s.requests.observer(r.path)
	byAddress := r.roles == nil && strings.HasPrefix(r.path, "/v1/")
	suspendable := !servedWhileSuspended(r.path)
	neverCached := r.neverCached()
	return func(c *gin.Context) {
		began := time.Now()
		if neverCached || asksForFreshness(c.Request.URL.RawQuery) {
			forbidCaching(c)
		}
		err := s.authorize(c, r.roles)
		if byAddress && s.settings.Load().AddressLimit > 0 {
			err = s.limitAddress(c)
		}
		if err == nil && suspendable {
			err = s.checkSuspended()
		}
		if err == nil && r.live && s.scratch() {
			err = problem(http.StatusConflict, "read_only", "this is a scratch grid from the journal; call a node of the cluster")
		}
		if err == nil {
			err = r.handle(c)
		}
		if err != nil {
			s.fail(c, err)
		}
		observe(c.Writer.Status(), time.Since(began))
	}
}

func (s *Server) scratch() bool { return s.config.Operator == nil }

// Use switches the server to an edition of the timetable.
func (s *Server) Use(railway *compute.Railway, window importer.Window) {
	s.edition.Store(newEdition(railway, window))
	s.watchers.touchAll()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.engine.ServeHTTP(w, r) }

// Run wakes watchers until ctx ends, then ends their streams.
func (s *Server) Run(ctx context.Context) { s.watchers.run(ctx) }

// HTTPServer wraps a handler in seatgrid's limits and timeouts.
func HTTPServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, MaxHeaderBytes: MaxHeaderBytes, ConnContext: withConn,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 15 * time.Second, WriteTimeout: writeTimeout, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}
