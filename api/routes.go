package api

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/internal/state"
)

// route is one call of the API.
type route struct {
	method, path string
	// roles may make the call, and so may ops. With none, it is public.
	roles []state.Role
	// handle either writes a reply, or returns an error and writes nothing.
	handle func(*gin.Context) error
	// live calls need the real cluster, so a scratch grid refuses them.
	live bool
	// uncached replies tell how things are right now. Those that need a key are never cached either.
	uncached bool
	// whileSuspended calls describe the nodes and not the railway, so a suspended server still answers them.
	whileSuspended bool
}

var (
	gateRole    = []state.Role{state.RoleGate}
	salesRole   = []state.Role{state.RoleSales}
	monitorRole = []state.Role{state.RoleMonitor}
	controlRole = []state.Role{state.RoleControl}
	opsRole     = []state.Role{state.RoleOps}
)

func (s *Server) routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	public := []route{
		{method: get, path: "/v1/availability", handle: s.availability},
		{method: post, path: "/v1/availability/batch", handle: s.batch},
		{method: get, path: "/v1/availability/watch", handle: s.watch, uncached: true},
		{method: get, path: "/v1/journeys", handle: s.journeys},
		{method: get, path: "/v1/cancellations", handle: s.cancellations},
		{method: get, path: "/v1/departures", handle: s.departures},
		{method: get, path: "/v1/stations", handle: s.stations},
		{method: get, path: "/v1/timetable", handle: s.timetable},
		{method: get, path: "/v1/runs/*run", handle: s.run},
		{method: get, path: "/v1/nodes", handle: s.nodes, uncached: true, whileSuspended: true},
		{method: get, path: "/healthz", handle: s.healthz, uncached: true, whileSuspended: true},
		{method: get, path: "/readyz", handle: s.readyz, uncached: true},
		{method: get, path: "/openapi.yaml", handle: serveOpenAPI},
	}
	stations := []route{
		{method: post, path: "/v1/tickets/lookup", handle: s.lookup, roles: slices.Concat(gateRole, salesRole)},
		{method: post, path: "/v1/gates/check", handle: s.gateCheck, roles: gateRole, live: true},
		{method: post, path: "/v1/tickets/:id/collect", handle: s.collect, roles: gateRole, live: true},
	}
	operators := []route{
		{method: get, path: "/metrics", handle: s.metrics, roles: monitorRole, whileSuspended: true},
		{method: get, path: "/v1/status", handle: s.status, roles: monitorRole, live: true, whileSuspended: true},
		{method: post, path: "/v1/realtime", handle: s.postRealtime, roles: controlRole, live: true},
		{method: get, path: "/v1/inspect", handle: s.inspect, roles: opsRole, live: true},
		{method: post, path: "/v1/verify", handle: s.verify, roles: opsRole, live: true},
		{method: post, path: "/v1/replay", handle: s.replay, roles: opsRole, live: true},
	}
	return slices.Concat(public, stations, operators, s.controlRoutes(), s.orderRoutes(), s.strandedRoutes(), s.pageRoutes())
}

func (s *Server) registerRoutes() {
	s.engine.HandleMethodNotAllowed = true
	s.engine.RedirectTrailingSlash = false
	s.engine.NoRoute(func(c *gin.Context) {
		s.fail(c, problem(http.StatusNotFound, "no_such_call", "there is no such call; /openapi.yaml lists them"))
	})
	s.engine.NoMethod(func(c *gin.Context) {
		s.fail(c, problem(http.StatusMethodNotAllowed, "wrong_method", "this call takes "+c.Writer.Header().Get("Allow")))
	})
	for _, r := range s.routes() {
		s.engine.Handle(r.method, r.path, s.handler(r))
	}
}

// handler wraps a route in what every call goes through: the checks that may refuse it, admission, the reply
// to an error, and the metrics. What depends on the route alone is worked out once, here.
func (s *Server) handler(r route) gin.HandlerFunc {
	observe := s.requests.observer(r.path)
	limitedByAddress := r.roles == nil && strings.HasPrefix(r.path, "/v1/")
	neverCached := r.uncached || r.roles != nil
	handle := s.admitted(r)
	return func(c *gin.Context) {
		began := time.Now()
		if neverCached || asksForFreshness(c.Request.URL.RawQuery) {
			forbidCaching(c)
		}
		err := s.authorize(c, r.roles)
		if err == nil && limitedByAddress {
			err = s.limitAddress(c)
		}
		if err == nil && !r.whileSuspended {
			err = s.checkSuspended()
		}
		if err == nil && r.live && s.scratch() {
			err = problem(http.StatusConflict, "read_only", "this is a scratch grid from the journal; call a node of the cluster")
		}
		if err == nil {
			err = handle(c)
		}
		if err != nil {
			s.fail(c, err)
		}
		observe(c.Writer.Status(), time.Since(began))
	}
}
