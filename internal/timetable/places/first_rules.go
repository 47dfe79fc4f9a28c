package places

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
)

// Rules numbers the ways in which a plan's names have been read. A stored timetable records the rules that its plan
// was accepted under, so that the plan's cities, fares and quotas keep their meaning.
type Rules uint8

const (
	// FirstRules try a translation before pinyin, and take a platform's name or a stop's id to mean that stop alone.
	FirstRules Rules = iota
	// CurrentRules are those of Gazetteer.Place.
	CurrentRules
)

// firstTranslations returns the translations and pinyin that FirstRules know, by folded text.
func (g *Gazetteer) firstTranslations() map[string][]spelling {
	const asTranslation, asPinyin = asVariant, asRare
	spellings := map[string][]spelling{}
	reader := pinyinReader{}
	for _, place := range g.places {
		if place.Level == ParentLevel && place != g.places[place.station] {
			continue // these rules join no neighbours
		}
		meant := cmp.Or(g.cities[input.Fold(place.Name)], place)
		add := func(rank spellingRank, text string) {
			key := input.Fold(text)
			spellings[key] = append(spellings[key], spelling{rank: rank + g.penalty(place), text: text, place: meant})
		}
		for _, translation := range g.names(place)[1:] {
			add(asTranslation, translation)
		}
		runes := chineseRunes(place.Name)
		syllables, hinted := reader.hinted(runes, g.pinyinHints(place))
		if !hinted {
			syllables = reader.byCharacter(runes)
		}
		add(asPinyin, strings.Join(syllables, ""))
	}
	return spellings
}

// byFirstRules returns the one place that a text means under FirstRules, or nil.
func (g *Gazetteer) byFirstRules(text string) *Place {
	text = strings.TrimSpace(text)
	key := input.Fold(text)
	found := g.written[key]
	isSettled := slices.ContainsFunc(found, func(s spelling) bool { return s.rank < keptPenalty })
	if !isSettled && g.translationsByFirstRules != nil {
		found = slices.Concat(found, g.translationsByFirstRules()[key])
	}
	found = bestOf(found)
	if len(found) > 0 && found[0].rank%keptPenalty == asID {
		found = prefer(found, func(s spelling) bool { return s.text == text })
	}
	meant := placesOf(found, func(s spelling) *Place { return s.place })
	if len(meant) > 1 {
		meant = placesOf(found, func(s spelling) *Place { return g.whole(s.place) })
	}
	if len(meant) != 1 {
		return nil
	}
	return meant[0]
}
