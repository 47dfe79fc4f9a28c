package places

import (
	"slices"
	"sync"

	"github.com/seatgrid/seatgrid/internal/input"
)

// Gazetteer holds a timetable's places and every name that they go by. It never changes once built, and
// is safe for concurrent use.
type Gazetteer struct {
	stations     []Station
	feedStations int   // the stations past this many are there only for trips kept from an earlier timetable
	calls        []int // by station: how many trips call there

	places   []*Place          // one for each station, by StationIndex, then the joined neighbours, then the cities
	placesOf [][]*Place        // by station: itself, then its parent and its city where it has them
	cities   map[string]*Place // by folded name

	written  map[string][]spelling // cities, ids, codes and names, by folded text
	variants map[string][]spelling // names, translations and pinyin, by normal form
	exact    map[string]*Place     // the usual spellings that have one meaning, so that most queries need no folding
	search   func() *searchIndex   // built on first use

	planRules                Rules
	translationsByFirstRules func() map[string][]spelling // built on first use; nil until the cities are known
}

// City is a plan's name for a group of stations.
type City struct {
	Name     string
	Stations []input.Word
}

func (g *Gazetteer) addPlace(place *Place) {
	g.places = append(g.places, place)
	place.No = No(len(g.places))
}

// New builds the gazetteer of some stations, of which the first feedStations are in the current feed.
// calls counts the trips that call at each, for Search. Mistakes in the cities go to faults.
func New(stations []Station, feedStations int, calls []int, cities []City, planRules Rules, faults *input.Faults) *Gazetteer {
	g := &Gazetteer{
		stations: stations, feedStations: feedStations, calls: calls, planRules: planRules,
		placesOf: make([][]*Place, len(stations)),
		cities:   map[string]*Place{},
		written:  make(map[string][]spelling, 2*len(stations)),
		variants: make(map[string][]spelling, 2*len(stations)),
	}
	g.addStations()
	reader := pinyinReader{}
	for _, place := range g.places {
		g.spellVariants(place, reader)
	}
	g.joinNeighbours()
	// All cities are resolved before any is named, so that a city's members are always stations.
	for _, city := range g.resolveCities(cities, faults) {
		g.addPlace(city)
		g.cities[input.Fold(city.Name)] = city
		g.spell(asCity, city.Name, city)
		g.spellVariants(city, reader)
	}
	g.translationsByFirstRules = sync.OnceValue(g.firstTranslations)
	g.indexExactSpellings()
	for _, place := range g.places {
		g.makeIDUnique(place)
	}
	for _, place := range g.places {
		slices.Sort(place.Stations)
		place.description = place.describe()
	}
	g.search = sync.OnceValue(g.newSearchIndex)
	return g
}

// All returns every place: one for each station, by StationIndex, and then the wider ones. Do not change it.
func (g *Gazetteer) All() []*Place { return g.places }

// Containing returns the places that a station is part of: itself, then its parent and its city where it
// has them. Do not change it.
func (g *Gazetteer) Containing(s StationIndex) []*Place { return g.placesOf[s] }

// Resolve finds the place that a file names. If there is not exactly one, it tells faults and returns nil.
func (g *Gazetteer) Resolve(name input.Word, faults *input.Faults) *Place {
	if faults.Err != nil {
		return nil
	}
	if g.planRules == FirstRules {
		if place := g.byFirstRules(name.Text); place != nil {
			return place
		}
	}
	place, err := g.lookup(name.Text)
	if err != nil {
		faults.FailAt(name.Line, "%v", err)
	}
	return place
}

func (g *Gazetteer) addStations() {
	for i, station := range g.stations {
		s := StationIndex(i)
		place := &Place{Name: station.Name, ID: station.ID, Stations: []StationIndex{s}, station: s}
		g.addPlace(place)
		g.placesOf[s] = []*Place{place}
		g.spell(asID, station.ID, place)
		g.spell(asCode, station.Code, place)
		g.spell(asName, station.Name, place)
	}
	for i, station := range g.stations {
		if station.Parent != NoStation {
			parent := g.places[station.Parent]
			parent.Level = ParentLevel
			parent.Stations = append(parent.Stations, StationIndex(i))
			g.placesOf[i] = append(g.placesOf[i], parent)
		}
	}
}

func (g *Gazetteer) indexExactSpellings() {
	g.exact = make(map[string]*Place, len(g.written)+len(g.variants))
	tried := make(map[string]bool, len(g.written)+len(g.variants))
	for _, spellings := range []map[string][]spelling{g.written, g.variants} {
		for _, all := range spellings {
			for _, s := range all {
				if tried[s.text] {
					continue
				}
				tried[s.text] = true
				if found := g.meanings(s.text); len(found) == 1 {
					g.exact[s.text] = found[0]
				}
			}
		}
	}
}

// makeIDUnique puts "stop:" before a station's ID while that ID means another place, as it does when a
// city has it as its name, or when the stop has been joined to its neighbours. A city whose name is ambiguous
// gets "city:".
func (g *Gazetteer) makeIDUnique(place *Place) {
	prefix := "stop:"
	if place.Level == CityLevel {
		prefix = "city:"
	}
	for g.exact[place.ID] != place {
		place.ID = prefix + place.ID
		if g.written[input.Fold(place.ID)] == nil {
			g.spell(asID, place.ID, place)
			g.exact[place.ID] = place
		}
	}
}

func (g *Gazetteer) resolveCities(rules []City, faults *input.Faults) []*Place {
	var cities []*Place
	for _, rule := range rules {
		city := &Place{Name: rule.Name, ID: rule.Name, Level: CityLevel, station: NoStation}
		for _, w := range rule.Stations {
			member := g.Resolve(w, faults)
			if member == nil {
				return nil
			}
			for _, s := range member.Stations {
				if other := g.At(s, CityLevel); other == nil {
					city.Stations = append(city.Stations, s)
					g.placesOf[s] = append(g.placesOf[s], city)
				} else if other != city {
					faults.FailAt(w.Line, "%s is already in the city %s; a station can be in one city", w.Text, other.Name)
				}
			}
		}
		cities = append(cities, city)
	}
	return cities
}
