package plan

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/input"
)

// Mode is a kind of vehicle. It is part of the stored form.
type Mode string

// The modes. Rail is the zero value, so a trip whose feed names no mode is a train.
const (
	Rail      Mode = ""
	Bus       Mode = "bus"
	Tram      Mode = "tram"
	Metro     Mode = "metro"
	Ferry     Mode = "ferry"
	Cable     Mode = "cable"
	OtherMode Mode = "other"
)

var modes = []Mode{Rail, Bus, Tram, Metro, Ferry, Cable, OtherMode}

// Name returns the mode as a plan spells it.
func (m Mode) Name() string { return cmp.Or(string(m), "rail") }

// Service is what a feed says of a trip's kind. It is part of the stored form.
type Service struct {
	Mode      Mode   `json:"mode,omitempty"`
	Route     string `json:"route,omitempty"` // the route_id
	RouteName string `json:"route_name,omitempty"`
	// HeadwayOnly says that the feed gives only how often the trip runs, so its times are estimates.
	HeadwayOnly bool `json:"headway_only,omitempty"`
}

// serviceFilter holds the keys mode and route of a rule. An empty list admits every trip.
type serviceFilter struct {
	modes  []Mode
	routes []string // folded
}

// NamesService reports whether the rule is for certain modes or routes.
func (f serviceFilter) NamesService() bool { return len(f.modes)+len(f.routes) > 0 }

// Admits reports whether a trip has one of the rule's modes, and one of its routes.
func (f serviceFilter) Admits(service Service) bool {
	if len(f.modes) > 0 && !slices.Contains(f.modes, service.Mode) {
		return false
	}
	return len(f.routes) == 0 || slices.Contains(f.routes, input.Fold(service.Route)) || slices.Contains(f.routes, input.Fold(service.RouteName))
}

func (r *parser) serviceFilter(fields map[string]*yaml.Node) (filter serviceFilter) {
	var names []string
	for _, mode := range modes {
		names = append(names, mode.Name())
	}
	for _, word := range r.Words(fields["mode"]) {
		if i := slices.Index(names, input.Fold(word.Text)); i >= 0 {
			filter.modes = append(filter.modes, modes[i])
		} else {
			r.FailAt(word.Line, "there is no mode %q; the modes are %s", word.Text, strings.Join(names, ", "))
		}
	}
	for _, word := range r.Words(fields["route"]) {
		filter.routes = append(filter.routes, input.Fold(word.Text))
	}
	return filter
}

const unreservedPlan = `consists:
  built-in-unreserved: [{class: second, seats: 50, numbered: false}]
trains: [{match: "*", consist: built-in-unreserved}]
`

// Unreserved returns the consist of a trip that is not a reserved train, and to which the plan gives no other.
var Unreserved = sync.OnceValue(func() *Consist {
	p, err := Parse("the built-in plan", []byte(unreservedPlan))
	if err != nil {
		panic(err)
	}
	return p.Trains[0].Consist
})
