package places

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
)

// Match is a station or city that a search found.
type Match struct {
	ID     string `json:"id"` // Gazetteer.Place resolves it to this very match
	Code   string `json:"code,omitempty"`
	Name   string `json:"name"`
	Kind   string `json:"kind"` // station or city
	City   string `json:"city,omitempty"`
	Pinyin string `json:"pinyin,omitempty"`
}

// maxSearchWords bounds how many words of one name can start a match.
const maxSearchWords = 12

type searchIndex struct {
	matches []Match     // the busiest first
	keys    []searchKey // by text
}

type searchKey struct {
	text  string
	match int32 // in searchIndex.matches
	inner bool  // the key starts at a later word of the name
}

func (g *Gazetteer) newSearchIndex() *searchIndex {
	calls := make([]int, len(g.places)+1)
	for _, place := range g.places {
		for _, s := range place.Stations {
			calls[place.No] += g.calls[s]
		}
	}
	places := slices.SortedFunc(slices.Values(g.places), func(a, b *Place) int {
		return cmp.Or(calls[b.No]-calls[a.No], cmp.Compare(b.Level, a.Level), cmp.Compare(a.No, b.No))
	})
	x := &searchIndex{}
	for _, place := range places {
		match := Match{ID: place.ID, Name: place.Name, Kind: "city", Pinyin: place.pinyin}
		names, codes := []string{place.Name}, []string{place.pinyin, place.initials}
		if place.Level != CityLevel {
			station := &g.stations[place.station]
			if station.Parent != NoStation {
				continue // travellers look for the station, not its platforms
			}
			match.Kind, match.Code, match.City = "station", station.Code, g.City(place.station)
			for _, translation := range station.Translations {
				names = append(names, translation.Name)
			}
			codes = append(codes, cmp.Or(station.Code, station.ID))
		}
		x.add(match, names, codes)
	}
	slices.SortFunc(x.keys, func(a, b searchKey) int { return strings.Compare(a.text, b.text) })
	return x
}

func (x *searchIndex) add(match Match, names, codes []string) {
	at := int32(len(x.matches))
	x.matches = append(x.matches, match)
	for _, code := range codes {
		x.keys = append(x.keys, searchKey{input.Squeeze(code), at, false})
	}
	for _, name := range names {
		words := strings.FieldsFunc(input.Fold(name), input.IsSeparator)
		for i := range min(len(words), maxSearchWords) {
			x.keys = append(x.keys, searchKey{strings.Join(words[i:], ""), at, i > 0})
		}
	}
}

// Search finds stations and cities by the start of a name, a word of it, a code, a translation,
// pinyin or its initials. Whole matches come first, then the busiest.
func (g *Gazetteer) Search(q string, limit int) []Match {
	x := g.search()
	q = input.Squeeze(q)
	if q == "" || limit <= 0 {
		return []Match{}
	}
	// A lower score is better. It is the match's index, plus n if q is only the start of its key, or 2n if
	// the key starts at a later word. So score%n is the match. best is sorted, and has each match once.
	n := int32(len(x.matches))
	var best []int32
	start, _ := slices.BinarySearchFunc(x.keys, q, func(k searchKey, q string) int { return strings.Compare(k.text, q) })
	for _, key := range x.keys[start:] {
		if !strings.HasPrefix(key.text, q) {
			break
		}
		score := key.match
		if key.inner {
			score += 2 * n
		} else if len(key.text) > len(q) {
			score += n
		}
		if len(best) == limit && score >= best[limit-1] {
			continue
		}
		if same := slices.IndexFunc(best, func(s int32) bool { return s%n == key.match }); same >= 0 {
			score = min(score, best[same])
			best = slices.Delete(best, same, same+1)
		}
		at, _ := slices.BinarySearch(best, score)
		best = slices.Insert(best, at, score)
		best = best[:min(len(best), limit)]
	}
	found := make([]Match, len(best))
	for i, score := range best {
		found[i] = x.matches[score%n]
	}
	return found
}
