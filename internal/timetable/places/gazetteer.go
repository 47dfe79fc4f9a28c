package places

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/seatgrid/seatgrid/internal/input"
)

// Gazetteer holds a timetable's places and every name that they go by. It never changes once built, and
// is safe for concurrent use.
type Gazetteer struct {
	stations     []Station
	feedStations int   // the stations past this many are there only for trips kept from an earlier timetable
	calls        []int // by station: how many trips call there

	places    []*Place              // one for each station, by StationIndex, and then the cities
	placesOf  [][]*Place            // by station: itself, then its parent and its city where it has them
	spellings map[string][]spelling // by folded text
	exact     map[string]*Place     // each spelling that has one meaning, so that most queries need no folding
	search    func() *searchIndex   // built on first use
}

// City is a plan's name for a group of stations.
type City struct {
	Name     string
	Stations []input.Word
}

// spelling is one text by which a place can be named.
type spelling struct {
	rank  spellingRank
	text  string
	place *Place
}

// spellingRank is the order in which the meanings of a text are tried.
type spellingRank uint8

const (
	asCity spellingRank = iota
	asID
	asCode
	asName
	asTranslation
	asPinyin
	// keptPenalty is added to the ranks of a station that only kept trips use, so that it never takes a
	// name from a station that the feed has.
	keptPenalty
)

func (g *Gazetteer) addPlace(place *Place) {
	g.places = append(g.places, place)
	place.No = No(len(g.places))
}

func (g *Gazetteer) spell(rank spellingRank, text string, place *Place) {
	if key := input.Fold(text); key != "" {
		g.spellings[key] = append(g.spellings[key], spelling{rank, text, place})
	}
}

// New builds the gazetteer of some stations, of which the first feedStations are in the current feed.
// calls counts the trips that call at each, for Search. Mistakes in the cities go to faults.
func New(stations []Station, feedStations int, calls []int, cities []City, faults *input.Faults) *Gazetteer {
	g := &Gazetteer{
		stations: stations, feedStations: feedStations, calls: calls,
		placesOf:  make([][]*Place, len(stations)),
		spellings: make(map[string][]spelling, 3*len(stations)),
	}
	g.addStations()
	// All cities are resolved before any is named, so that a city's members are always stations.
	for _, city := range g.resolveCities(cities, faults) {
		g.addPlace(city)
		g.spell(asCity, city.Name, city)
	}
	g.spellTranslations()
	g.indexExactSpellings()
	for _, place := range g.places {
		slices.Sort(place.Stations)
		g.makeIDUnique(place)
	}
	g.search = sync.OnceValue(g.newSearchIndex)
	return g
}

// All returns every place: one for each station, by StationIndex, and then the cities. Do not change it.
func (g *Gazetteer) All() []*Place { return g.places }

// Containing returns the places that a station is part of: itself, then its parent and its city where it
// has them. Do not change it.
func (g *Gazetteer) Containing(s StationIndex) []*Place { return g.placesOf[s] }

// Resolve finds the place that a file names. If there is not exactly one, it tells faults and returns nil.
func (g *Gazetteer) Resolve(name input.Word, faults *input.Faults) *Place {
	if faults.Err != nil {
		return nil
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
		g.spell(asID+g.penalty(s), station.ID, place)
		g.spell(asCode+g.penalty(s), station.Code, place)
		g.spell(asName+g.penalty(s), station.Name, place)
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
	g.exact = make(map[string]*Place, 2*len(g.spellings))
	for _, all := range g.spellings {
		tried := map[string]bool{}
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

// makeIDUnique puts "stop:" before a station's ID while that ID means another place, as it does when a
// city has it as its name.
func (g *Gazetteer) makeIDUnique(place *Place) {
	for g.exact[place.ID] != place {
		place.ID = "stop:" + place.ID
		if g.spellings[input.Fold(place.ID)] == nil {
			g.spell(asID, place.ID, place)
			g.exact[place.ID] = place
		}
	}
}

// penalty is what to add to the rank of a station's spellings.
func (g *Gazetteer) penalty(s StationIndex) spellingRank {
	if int(s) >= g.feedStations {
		return keptPenalty
	}
	return 0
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

// spellTranslations makes each translation mean what the name means: beijing is the city 北京.
func (g *Gazetteer) spellTranslations() {
	reader := pinyinReader{}
	cities := map[string]*Place{}
	for _, city := range g.places[len(g.stations):] {
		cities[input.Fold(city.Name)] = city
	}
	for _, place := range g.places {
		meant := place
		var penalty spellingRank
		var hints []Translation
		if place.Level == CityLevel {
			for _, s := range place.Stations {
				if strings.HasPrefix(g.stations[s].Name, place.Name) {
					hints = append(hints, g.stations[s].Translations...)
				}
			}
		} else {
			hints = g.stations[place.station].Translations
			penalty = g.penalty(place.station)
			meant = cmp.Or(cities[input.Fold(place.Name)], place)
			for _, translation := range hints {
				g.spell(asTranslation+penalty, translation.Name, meant)
			}
		}
		place.pinyin, place.initials = reader.read(place.Name, hints)
		g.spell(asPinyin+penalty, place.pinyin, meant)
	}
}
