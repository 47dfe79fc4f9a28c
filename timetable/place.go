package timetable

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Place is a station, a parent station with its platforms, or a city. It belongs to the timetable
// that returned it.
type Place struct {
	Name     string
	Stations []StationIndex // in order
	ID       string         // text that Timetable.Place resolves to this very place

	no       placeNo
	level    placeLevel
	station  StationIndex // noStation for a city
	pinyin   string
	initials string
	rides    [placeLevels]atomic.Pointer[rideIndex] // by the destination's level
}

// placeNo counts from 1. It is 0 in a Place that a caller put together.
type placeNo int32

type placeLevel uint8

const (
	stopLevel placeLevel = iota
	parentLevel
	cityLevel
	placeLevels
)

func (p *Place) has(s StationIndex) bool { return slices.Contains(p.Stations, s) }

// PlaceError says that a text names no place, or several.
type PlaceError struct {
	Text       string
	Ambiguous  bool
	Candidates []string // such as "北京南 (VNP)"; Timetable.Place accepts each as it is
}

func (e *PlaceError) Error() string {
	candidates := strings.Join(e.Candidates, ", ")
	switch {
	case e.Ambiguous:
		return fmt.Sprintf("%q names several places; choose one of %s", clip(e.Text), candidates)
	case candidates != "":
		return fmt.Sprintf("no station or city is called %q; the nearest names are %s", clip(e.Text), candidates)
	}
	return fmt.Sprintf("no station or city is called %q; give a city, stop id, code or name", clip(e.Text))
}

const maxCandidates = 10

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

// Place finds a city, stop id, stop code, name or translation, in that order and in any letter
// case. Its error is a *PlaceError.
func (t *Timetable) Place(text string) (*Place, error) {
	if place := t.exact[text]; place != nil {
		return place, nil
	}
	place, err := t.lookup(text)
	if err == nil {
		return place, nil
	}
	if !err.Ambiguous {
		if place := t.described(text); place != nil {
			return place, nil
		}
		for prefix := []rune(clip(text)); len(prefix) > 0 && err.Candidates == nil; prefix = prefix[:len(prefix)-1] {
			for _, match := range t.Search(string(prefix), maxCandidates) {
				err.Candidates = append(err.Candidates, t.exact[match.ID].describe())
			}
		}
	}
	return nil, err
}

// Station is Place for a gate, which stands at one station: 北京 is then the station of that name.
func (t *Timetable) Station(text string) (*Place, error) {
	place, err := t.Place(text)
	if err != nil || place.level != cityLevel {
		return place, err
	}
	several := &PlaceError{Text: text, Ambiguous: true}
	for _, s := range place.Stations {
		station := cmp.Or(t.placeAt(s, parentLevel), t.places[s])
		if station.Name == place.Name || len(place.Stations) == 1 {
			return station, nil
		}
		if len(several.Candidates) < maxCandidates {
			several.Candidates = append(several.Candidates, station.describe())
		}
	}
	return nil, several
}

// City returns the name of a station's city, or "".
func (t *Timetable) City(s StationIndex) string {
	if city := t.placeAt(s, cityLevel); city != nil {
		return city.Name
	}
	return ""
}

func (g *gazetteer) placeAt(s StationIndex, level placeLevel) *Place {
	for _, place := range g.placesOf[s] {
		if place.level == level {
			return place
		}
	}
	return nil
}

func (p *Place) describe() string {
	if p.ID == p.Name {
		return p.Name
	}
	return p.Name + " (" + p.ID + ")"
}

// described is the inverse of describe.
func (g *gazetteer) described(text string) *Place {
	text = strings.TrimSpace(text)
	if open := strings.LastIndex(text, " ("); open >= 0 {
		if place := g.exact[strings.TrimSuffix(text[open+2:], ")")]; place != nil && place.describe() == text {
			return place
		}
	}
	return nil
}

func (t *Timetable) lookup(text string) (*Place, *PlaceError) {
	found := t.meanings(strings.TrimSpace(text))
	if len(found) == 1 {
		return found[0], nil
	}
	err := &PlaceError{Text: text, Ambiguous: len(found) > 1}
	for _, place := range found[:min(len(found), maxCandidates)] {
		err.Candidates = append(err.Candidates, place.describe())
	}
	return nil, err
}

// meanings returns the places of the best rank that a text could mean.
func (t *Timetable) meanings(text string) []*Place {
	all := t.spellings[fold(text)]
	if len(all) == 0 {
		return nil
	}
	best := slices.MinFunc(all, func(a, b spelling) int { return cmp.Compare(a.rank, b.rank) }).rank
	// Among ids that differ only in case, the one typed exactly wins.
	typed := best%keptPenalty == asID && slices.ContainsFunc(all, func(s spelling) bool { return s.rank == best && s.text == text })
	var found []*Place
	for _, s := range all {
		if s.rank == best && (!typed || s.text == text) {
			found = append(found, s.place)
		}
	}
	slices.SortFunc(found, func(a, b *Place) int { return cmp.Compare(a.no, b.no) })
	found = slices.Compact(found)
	if len(found) > 1 && best%keptPenalty != asID {
		// Platforms that share a name stand for their station.
		for i, place := range found {
			if place.level == stopLevel {
				found[i] = cmp.Or(t.placeAt(place.station, parentLevel), place)
			}
		}
		slices.SortFunc(found, func(a, b *Place) int { return cmp.Compare(a.no, b.no) })
	}
	return slices.Compact(found)
}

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
