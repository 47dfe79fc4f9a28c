package places

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	// neighbourMetres is how far apart two stops of one name may be, and still be one station.
	neighbourMetres = 100
	// maxNeighbourTries bounds how many namesakes a stop is compared with. They are the nearest in latitude.
	maxNeighbourTries = 64
)

// joinNeighbours makes one station of the stops that share a name and stand together. Many feeds list a stop for
// each direction or operator, with no parent station.
func (g *Gazetteer) joinNeighbours() {
	for _, group := range g.neighbourGroups() {
		var parents, stops []*Place
		for _, s := range group {
			if place := g.places[s]; place.Level == ParentLevel {
				parents = append(parents, place)
			} else {
				stops = append(stops, place)
			}
		}
		var whole *Place
		switch len(parents) {
		case 0:
			whole = &Place{Name: stops[0].Name, ID: stops[0].ID, Level: ParentLevel, station: stops[0].station}
			g.addPlace(whole)
		case 1:
			whole = parents[0]
		default:
			continue // the feed has chosen to tell these stations apart
		}
		for _, stop := range stops {
			whole.Stations = append(whole.Stations, stop.station)
			g.placesOf[stop.station] = append(g.placesOf[stop.station], whole)
		}
	}
}

// neighbourGroups returns each set of two or more stations that share a name and stand together, in order.
func (g *Gazetteer) neighbourGroups() [][]StationIndex {
	type stop struct {
		*Station
		index StationIndex
		name  string
		group int
	}
	var stops []stop
	for i := range g.feedStations {
		station := &g.stations[i]
		if station.Parent == NoStation && (station.Lat != 0 || station.Lon != 0) {
			stops = append(stops, stop{Station: station, index: StationIndex(i), name: normalize(station.Name)})
		}
	}
	slices.SortFunc(stops, func(a, b stop) int {
		return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(a.Lat, b.Lat), cmp.Compare(a.index, b.index))
	})
	var groups [][]StationIndex
	for i := range stops {
		this := &stops[i]
		this.group = len(groups)
		for j := i - 1; j >= max(0, i-maxNeighbourTries) && stops[j].name == this.name; j-- {
			if areNeighbours(this.Station, stops[j].Station) {
				this.group = stops[j].group
				break
			}
		}
		if this.group == len(groups) {
			groups = append(groups, nil)
		}
		groups[this.group] = append(groups[this.group], this.index)
	}
	groups = slices.DeleteFunc(groups, func(group []StationIndex) bool { return len(group) < 2 })
	for _, group := range groups {
		slices.Sort(group)
	}
	return groups
}

// areNeighbours takes the earth to be flat, as it is over so short a way.
func areNeighbours(a, b *Station) bool {
	const metresPerDegree = 111_195
	degrees := math.Hypot(a.Lat-b.Lat, (a.Lon-b.Lon)*math.Cos(a.Lat*math.Pi/180))
	return degrees*metresPerDegree <= neighbourMetres
}
