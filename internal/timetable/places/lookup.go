package places

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Error says that a text names no place, or several.
type Error struct {
	Text       string
	Ambiguous  bool
	Candidates []string // such as "北京南 (VNP)"; Gazetteer.Place accepts each as it is
}

func (e *Error) Error() string {
	candidates := strings.Join(e.Candidates, ", ")
	switch {
	case e.Ambiguous:
		return fmt.Sprintf("%q names several places; choose one of %s", rail.Clip(e.Text), candidates)
	case candidates != "":
		return fmt.Sprintf("no station or city is called %q; the nearest names are %s", rail.Clip(e.Text), candidates)
	}
	return fmt.Sprintf("no station or city is called %q; give a city, stop id, code or name", rail.Clip(e.Text))
}

const maxCandidates = 10

// Place finds a city, stop id, stop code or name, in that order and in any letter case. Failing those, it finds any
// other spelling of a name, a translation or pinyin. Its error is a *Error.
func (g *Gazetteer) Place(text string) (*Place, error) {
	if place := g.exact[text]; place != nil {
		return place, nil
	}
	place, err := g.lookup(text)
	if err == nil {
		return place, nil
	}
	if !err.Ambiguous {
		err.Candidates = g.nearestNames(text)
	}
	return nil, err
}

// Station is Place for a gate, which stands at one station: 北京 is then the station of that name.
func (g *Gazetteer) Station(text string) (*Place, error) {
	place, err := g.Place(text)
	if err != nil || place.Level != CityLevel {
		return place, err
	}
	several := &Error{Text: text, Ambiguous: true}
	for _, s := range place.Stations {
		station := g.WholeStation(s)
		if normalize(station.Name) == normalize(place.Name) || slices.Equal(station.Stations, place.Stations) || len(place.Stations) == 1 {
			return station, nil
		}
		if len(several.Candidates) < maxCandidates && !slices.Contains(several.Candidates, station.description) {
			several.Candidates = append(several.Candidates, station.description)
		}
	}
	return nil, several
}

// StationsSpelled returns every station of whose name a text is a spelling, a translation or the pinyin. It is for a
// caller that can tell namesakes apart by other means.
func (g *Gazetteer) StationsSpelled(text string) []*Place {
	found, _ := g.variantsOf(text)
	found = keep(found, func(s spelling) bool { return s.place.Level != CityLevel })
	return placesOf(found, func(s spelling) *Place { return g.whole(s.place) })
}

func (p *Place) describe() string {
	if p.ID == p.Name {
		return p.Name
	}
	return p.Name + " (" + p.ID + ")"
}

// described is the inverse of describe.
func (g *Gazetteer) described(text string) *Place {
	text = strings.TrimSpace(text)
	if open := strings.LastIndex(text, " ("); open >= 0 {
		if place := g.exact[strings.TrimSuffix(text[open+2:], ")")]; place != nil && place.description == text {
			return place
		}
	}
	return nil
}

// lookup is Place without suggestions for an unknown name.
func (g *Gazetteer) lookup(text string) (*Place, *Error) {
	found := g.meanings(strings.TrimSpace(text))
	if len(found) == 1 {
		return found[0], nil
	}
	if place := g.described(text); place != nil {
		return place, nil
	}
	err := &Error{Text: text, Ambiguous: len(found) > 1}
	for _, place := range found[:min(len(found), maxCandidates)] {
		err.Candidates = append(err.Candidates, place.describe())
	}
	return nil, err
}

// meanings returns the places of the best rank that a text could mean.
func (g *Gazetteer) meanings(text string) []*Place {
	written := g.writtenAs(text)
	if len(written) == 0 || written[0].rank >= keptPenalty {
		variants, isStation := g.variantsOf(text)
		if len(variants) > 0 && (len(written) == 0 || variants[0].rank < written[0].rank) {
			return placesOf(variants, func(s spelling) *Place { return g.variantMeaning(s.place, isStation) })
		}
	}
	found := placesOf(written, g.writtenMeaning)
	if len(found) > 1 && written[0].rank%keptPenalty == asCode {
		// Platforms that share a code stand for their station.
		return placesOf(written, func(s spelling) *Place { return g.whole(s.place) })
	}
	return found
}

// writtenMeaning returns what a written spelling stands for. A name means the whole station. An id or a code means
// one platform only where the feed has a parent station, with an id of its own to mean the whole.
func (g *Gazetteer) writtenMeaning(s spelling) *Place {
	if s.place.Level != StopLevel {
		return s.place
	}
	station := &g.stations[s.place.station]
	isFeedText := s.text == station.ID || s.text == station.Code // and not the "stop:" form
	if s.rank%keptPenalty == asName || isFeedText && station.Parent == NoStation {
		return g.whole(s.place)
	}
	return s.place
}

// variantMeaning makes another spelling mean what the name means: beijing is the city 北京, though 北京站 is not.
func (g *Gazetteer) variantMeaning(place *Place, isStation bool) *Place {
	if place.Level != CityLevel && !isStation {
		if city := g.At(place.station, CityLevel); city != nil && normalize(city.Name) == normalize(place.Name) {
			return city
		}
	}
	return g.whole(place)
}

// placesOf returns the places that some spellings mean, in order and each once.
func placesOf(spellings []spelling, meaning func(spelling) *Place) []*Place {
	var found []*Place
	for _, s := range spellings {
		found = append(found, meaning(s))
	}
	slices.SortFunc(found, func(a, b *Place) int { return cmp.Compare(a.No, b.No) })
	return slices.Compact(found)
}
