package places

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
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

// Place finds a city, stop id, stop code, name or translation, in that order and in any letter
// case. Its error is a *Error.
func (g *Gazetteer) Place(text string) (*Place, error) {
	if place := g.exact[text]; place != nil {
		return place, nil
	}
	place, err := g.lookup(text)
	if err == nil {
		return place, nil
	}
	if !err.Ambiguous {
		if place := g.described(text); place != nil {
			return place, nil
		}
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
		station := cmp.Or(g.At(s, ParentLevel), g.places[s])
		if station.Name == place.Name || len(place.Stations) == 1 {
			return station, nil
		}
		if len(several.Candidates) < maxCandidates {
			several.Candidates = append(several.Candidates, station.describe())
		}
	}
	return nil, several
}

// describe names a place for an error, in a form that Gazetteer.Place accepts.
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
		if place := g.exact[strings.TrimSuffix(text[open+2:], ")")]; place != nil && place.describe() == text {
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
	err := &Error{Text: text, Ambiguous: len(found) > 1}
	for _, place := range found[:min(len(found), maxCandidates)] {
		err.Candidates = append(err.Candidates, place.describe())
	}
	return nil, err
}

// meanings returns the places of the best rank that a text could mean.
func (g *Gazetteer) meanings(text string) []*Place {
	all := g.spellings[input.Fold(text)]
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
	slices.SortFunc(found, func(a, b *Place) int { return cmp.Compare(a.No, b.No) })
	found = slices.Compact(found)
	if len(found) > 1 && best%keptPenalty != asID {
		// Platforms that share a name stand for their station.
		for i, place := range found {
			if place.Level == StopLevel {
				found[i] = cmp.Or(g.At(place.station, ParentLevel), place)
			}
		}
		slices.SortFunc(found, func(a, b *Place) int { return cmp.Compare(a.No, b.No) })
	}
	return slices.Compact(found)
}

// nearestNames describes the places that Search finds for the longest prefix of a text that has any.
func (g *Gazetteer) nearestNames(text string) []string {
	var names []string
	for prefix := []rune(rail.Clip(text)); len(prefix) > 0 && names == nil; prefix = prefix[:len(prefix)-1] {
		for _, match := range g.Search(string(prefix), maxCandidates) {
			names = append(names, g.exact[match.ID].describe())
		}
	}
	return names
}
