package gtfs

import (
	"cmp"
	"strings"

	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func (r *feedReader) readRoutes(t *table) {
	const lastRouteType = 9999
	id, short, long := t.column("route_id"), t.column("route_short_name"), t.column("route_long_name")
	kind := t.column("route_type")
	for t.next() {
		route := plan.Service{RouteName: strings.Clone(cmp.Or(t.text(short), t.text(long)))}
		route.Route = define(t, id, r.routes, route)
		t.log.refuse(t.takeFault())
		route.Mode = modeOf(t.number(kind, lastRouteType))
		t.skipValue("the route counts as rail")
		r.routes[route.Route] = route
	}
}

// basicModes has the route types of the GTFS reference.
var basicModes = map[int]plan.Mode{
	0: plan.Tram, 1: plan.Metro, 2: plan.Rail, 3: plan.Bus, 4: plan.Ferry,
	5: plan.Tram, 6: plan.Cable, 7: plan.Cable, 11: plan.Bus, 12: plan.Metro,
}

// extendedModes has the extended route types by their hundreds: 714, a rail replacement bus, is under 7.
var extendedModes = map[int]plan.Mode{
	1: plan.Rail, 2: plan.Bus, 3: plan.Rail, 4: plan.Metro, 5: plan.Metro, 6: plan.Metro, 7: plan.Bus,
	8: plan.Bus, 9: plan.Tram, 10: plan.Ferry, 12: plan.Ferry, 13: plan.Cable, 14: plan.Cable,
}

// modeOf returns the mode of a route_type, which is -1 if the feed gives none.
func modeOf(routeType int) plan.Mode {
	if routeType < 0 {
		return plan.Rail
	}
	if mode, known := basicModes[routeType]; known {
		return mode
	}
	if mode, known := extendedModes[routeType/100]; known {
		return mode
	}
	return plan.OtherMode
}
