package timetable

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// gazetteer holds the places and their names.
type gazetteer struct {
	places    []*Place   // stations by index, then cities
	placesOf  [][]*Place // by station: itself, then its parent and its city where it has them
	exact     map[string]*Place
	spellings map[string][]spelling // by folded text
}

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
	// A station that only kept trips use never takes a name from one that the feed has.
	keptPenalty
)

func (g *gazetteer) addPlace(place *Place) {
	g.places = append(g.places, place)
	place.no = placeNo(len(g.places))
}

func (g *gazetteer) spell(rank spellingRank, text string, place *Place) {
	if key := fold(text); key != "" {
		g.spellings[key] = append(g.spellings[key], spelling{rank, text, place})
	}
}

// nameStations builds the gazetteer.
func (b *binder) nameStations() {
	t := b.t
	t.spellings = make(map[string][]spelling, 3*len(t.Stations))
	t.placesOf = make([][]*Place, len(t.Stations))
	for i, station := range t.Stations {
		s := StationIndex(i)
		place := &Place{Name: station.Name, ID: station.ID, Stations: []StationIndex{s}, station: s}
		t.addPlace(place)
		t.placesOf[s] = []*Place{place}
		t.spell(asID+t.penalty(s), station.ID, place)
		t.spell(asCode+t.penalty(s), station.Code, place)
		t.spell(asName+t.penalty(s), station.Name, place)
	}
	for i, station := range t.Stations {
		if station.Parent != noStation {
			parent := t.places[station.Parent]
			parent.level, parent.Stations = parentLevel, append(parent.Stations, StationIndex(i))
			t.placesOf[i] = append(t.placesOf[i], parent)
		}
	}
	for _, city := range b.cities() {
		t.addPlace(city)
		t.spell(asCity, city.Name, city)
	}
	t.spellTranslations()

	t.exact = make(map[string]*Place, 2*len(t.spellings))
	for _, all := range t.spellings {
		tried := map[string]bool{}
		for _, s := range all {
			if !tried[s.text] {
				tried[s.text] = true
				if found := t.meanings(s.text); len(found) == 1 {
					t.exact[s.text] = found[0]
				}
			}
		}
	}
	for _, place := range t.places {
		slices.Sort(place.Stations)
		// A city may have taken a station's id as its name.
		for t.exact[place.ID] != place {
			if place.ID = "stop:" + place.ID; t.spellings[fold(place.ID)] == nil {
				t.spell(asID, place.ID, place)
				t.exact[place.ID] = place
			}
		}
	}
}

func (t *Timetable) penalty(s StationIndex) spellingRank {
	if int(s) >= t.feed.Stations {
		return keptPenalty
	}
	return 0
}

func (b *binder) cities() []*Place {
	var cities []*Place
	for _, rule := range b.t.plan.cities {
		city := &Place{Name: rule.name.text, ID: rule.name.text, level: cityLevel, station: noStation}
		for _, w := range rule.stations {
			member := b.place(w)
			if member == nil {
				return nil
			}
			for _, s := range member.Stations {
				if other := b.t.placeAt(s, cityLevel); other == nil {
					city.Stations = append(city.Stations, s)
					b.t.placesOf[s] = append(b.t.placesOf[s], city)
				} else if other != city {
					b.failAt(w.line, "%s is already in the city %s; a station can be in one city", w.text, other.Name)
				}
			}
		}
		cities = append(cities, city)
	}
	return cities
}

// spellTranslations makes each translation mean what the name means: beijing is the city 北京.
func (t *Timetable) spellTranslations() {
	reader, cities := pinyinReader{}, map[string]*Place{}
	for _, city := range t.places[len(t.Stations):] {
		cities[fold(city.Name)] = city
	}
	for _, place := range t.places {
		meant, penalty := place, spellingRank(0)
		var hints []Translation
		if place.level == cityLevel {
			for _, s := range place.Stations {
				if strings.HasPrefix(t.Stations[s].Name, place.Name) {
					hints = append(hints, t.Stations[s].Translations...)
				}
			}
		} else {
			hints, penalty = t.Stations[place.station].Translations, t.penalty(place.station)
			meant = cmp.Or(cities[fold(place.Name)], place)
			for _, translation := range hints {
				t.spell(asTranslation+penalty, translation.Name, meant)
			}
		}
		place.pinyin, place.initials = reader.read(place.Name, hints)
		t.spell(asPinyin+penalty, place.pinyin, meant)
	}
}

// fold removes the differences of case, width, accents and spacing.
func fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		text = strings.Map(func(r rune) rune {
			// Only Latin, Greek and Cyrillic accents: in other scripts a mark makes another letter.
			if r >= 0x300 && r <= 0x36f || unicode.Is(unicode.Cf, r) {
				return -1
			}
			return r
		}, norm.NFKD.String(text))
	}
	if strings.ContainsFunc(text, unicode.IsSpace) {
		text = strings.Join(strings.Fields(text), " ")
	}
	return strings.ToLower(text)
}

// squeeze folds a text and keeps only its letters and digits.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if isSeparator(r) {
			return -1
		}
		return r
	}, fold(text))
}

func isSeparator(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
