package places

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seatgrid/seatgrid/internal/rail"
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
	places  []*Place    // of each match
	keys    []searchKey // by text
}

type searchKey struct {
	text  string
	match int32 // in searchIndex.matches
	inner bool  // the key starts at a later word of the name, or is an unlikely reading of it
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
	matchOf := make([]int32, len(g.places)+1) // by No
	for _, place := range places {
		if g.whole(place) != place {
			continue // travellers look for the station, not its platforms
		}
		match := Match{ID: place.ID, Name: place.Name, Kind: place.Kind(), Pinyin: place.pinyin}
		at := int32(len(x.matches))
		if place.Level != CityLevel {
			station := &g.stations[place.station]
			match.Code, match.City, match.Pinyin = station.Code, g.City(place.station), g.places[place.station].pinyin
			x.addKey(normalize(cmp.Or(station.Code, station.ID)), at, false)
		}
		matchOf[place.No] = at
		x.matches = append(x.matches, match)
		x.places = append(x.places, place)
	}
	for normal, spellings := range g.variants {
		for _, s := range spellings {
			if s.rank%keptPenalty == asVariant || s.syllables != nil {
				x.addKey(normal, matchOf[g.whole(s.place).No], s.rank%keptPenalty == asRare)
			}
		}
	}
	for _, place := range g.places {
		at := matchOf[g.whole(place).No]
		x.addKey(place.initials, at, false)
		for _, name := range g.names(place) {
			x.addLaterWords(name, at)
		}
	}
	slices.SortFunc(x.keys, func(a, b searchKey) int {
		return cmp.Or(strings.Compare(a.text, b.text), cmp.Compare(a.match, b.match))
	})
	x.keys = slices.Compact(x.keys)
	return x
}

func (x *searchIndex) addKey(text string, match int32, inner bool) {
	if text != "" {
		x.keys = append(x.keys, searchKey{text, match, inner})
	}
}

// addLaterWords lets a name be found from its second word on, its third, and so on.
func (x *searchIndex) addLaterWords(name string, match int32) {
	words := strings.FieldsFunc(name, isSeparator)
	for i := 1; i < min(len(words), maxSearchWords); i++ {
		for _, normal := range normalForms(strings.Join(words[i:], "")) {
			x.addKey(normal, match, true)
		}
	}
}

// Search finds stations and cities by the start of a name, a word of it, a code, a translation,
// pinyin or its initials, in any spelling that Place takes. Whole matches come first, then the busiest.
func (g *Gazetteer) Search(q string, limit int) []Match {
	x := g.search()
	typed, umlaut := withV(q)
	normal := normalize(typed)
	best := x.find(normal, limit)
	if len(best) == 0 && umlaut {
		best = x.find(normalize(q), limit)
	}
	if len(best) == 0 {
		shorter, _ := stems(normal)
		for i := 0; i < len(shorter) && len(best) == 0; i++ {
			best = x.find(shorter[i], limit)
		}
	}
	found := make([]Match, len(best))
	for i, match := range best {
		found[i] = x.matches[match]
	}
	return found
}

// nearestNames describes the places that Search finds for the longest prefix of a text that has any.
func (g *Gazetteer) nearestNames(text string) []string {
	x := g.search()
	typed, _ := withV(rail.Clip(text))
	normal := normalize(typed)
	// The keys that share most with the text are the two between which it sorts.
	at := x.firstKeyFrom(normal)
	longest := 0
	for _, key := range x.keys[max(at-1, 0):min(at+1, len(x.keys))] {
		longest = max(longest, sharedPrefix(normal, key.text))
	}
	best := x.find(normal[:longest], maxCandidates)
	names := slices.Grow([]string(nil), len(best))
	for _, match := range best {
		names = append(names, x.places[match].description)
	}
	return names
}

// sharedPrefix returns the length in bytes of the characters with which both texts start.
func sharedPrefix(a, b string) int {
	for i, r := range a {
		if other, _ := utf8.DecodeRuneInString(b[min(i, len(b)):]); other != r {
			return i
		}
	}
	return len(a)
}

// firstKeyFrom returns the index of the first key that does not sort before a text.
func (x *searchIndex) firstKeyFrom(text string) int {
	at, _ := slices.BinarySearchFunc(x.keys, text, func(k searchKey, text string) int { return strings.Compare(k.text, text) })
	return at
}

// find returns the indexes of the best matches that have a key that starts with q.
func (x *searchIndex) find(q string, limit int) []int32 {
	if q == "" || limit <= 0 {
		return nil
	}
	// A lower score is better. It is the match's index, plus n if q is only the start of its key, or 2n if
	// the key starts at a later word. So score%n is the match. best is sorted, and has each match once.
	n := int32(len(x.matches))
	var best []int32
	for _, key := range x.keys[x.firstKeyFrom(q):] {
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
	for i := range best {
		best[i] %= n
	}
	return best
}
