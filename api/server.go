package api

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/seatgrid/seatgrid/api/limit"
	"github.com/seatgrid/seatgrid/api/render"
	"github.com/seatgrid/seatgrid/api/watch"
	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/gate"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/realtime"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/timetable/journeys"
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
	Realtime       realtime.Feed `embed:""`
	limit.Rates    `embed:""`
}

// Config is what a server needs from its node.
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
	// Realtime is nil on a scratch grid too.
	Realtime *realtime.Service
	Metrics  *prometheus.Registry
	Log      *slog.Logger
}

// Server is one node's HTTP interface.
type Server struct {
	// Limiter is exported so that the node can exchange with its peers what has been spent.
	Limiter *limit.Limiter
	// Admission is exported so that status can say what is being shed.
	Admission *limit.Admission

	config      Config
	engine      *gin.Engine
	settings    atomic.Pointer[Settings]
	suspended   atomic.Pointer[string] // the reason, or nil while serving
	loaded      atomic.Pointer[loadedTimetable]
	runChanges  atomic.Pointer[journeys.Changes] // the last that a search used, or nil
	documentKey rail.DocumentKey
	barriers    []source.Barrier // by rail.Source
	gates       *gate.Service
	disruptions *compute.Disruptions
	watchers    *watch.Registry
	requests    *requestMetrics
	// followersAwaited is raised when a consistent read may have to wait for the railway's own databases.
	followersAwaited pace.Signal
}

func init() { gin.SetMode(gin.ReleaseMode) }

// New returns a server that answers 503 until it is given a timetable.
func New(c Config) *Server {
	s := &Server{
		Limiter:     limit.NewLimiter(),
		Admission:   limit.NewAdmission(c.Metrics),
		config:      c,
		engine:      gin.New(),
		documentKey: c.Cluster.DocumentKey(),
		barriers:    make([]source.Barrier, len(c.Cluster.Sources)),
		gates:       gate.NewService(c.Grid, c.Cluster, c.Log),
		disruptions: compute.NewDisruptions(c.Grid),
		watchers:    watch.NewRegistry(),
		requests:    newRequestMetrics(c.Metrics, c.Log),

		followersAwaited: pace.NewSignal(),
	}
	for i, source := range c.Cluster.Sources {
		s.barriers[i].Source = source
	}
	s.UseSettings(c.Settings)
	s.registerGauges()
	s.trustProxies()
	s.registerRoutes()
	return s
}

// scratch reports whether the server answers from a read-only grid that was rebuilt from the journal.
func (s *Server) scratch() bool { return s.config.Operator == nil }

// Use switches the server to an edition of the timetable.
func (s *Server) Use(railway *compute.Railway, window importer.Window) {
	s.loaded.Store(&loadedTimetable{Railway: railway, window: window, text: render.NewText(railway.Timetable)})
	s.watchers.WakeAll()
}

// Applied tells the server of a batch of changes that this node's copies now have.
func (s *Server) Applied(source rail.Source, batch cdc.Batch) { s.watchers.Applied(source, batch) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.engine.ServeHTTP(w, r) }

// Run wakes watchers and followers, and watches for congestion, until ctx ends, then ends the watchers' streams.
func (s *Server) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	tasks.Go(func() { s.wakeFollowers(ctx) })
	tasks.Go(func() { s.Admission.Run(ctx) })
	s.watchers.Run(ctx)
	tasks.Wait()
}

// HTTPServer wraps a handler in seatgrid's limits and timeouts.
func HTTPServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    MaxHeaderBytes,
		ConnContext:       withConn,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}
