package places

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
)

// spelling is one text by which a place can be named.
type spelling struct {
	rank  spellingRank
	text  string
	place *Place
	// syllables cut the normal form of a text that is the pinyin of the place's name. Otherwise they are nil.
	syllables []string
}

// spellingRank is the order in which the meanings of a text are tried. Meanings of one rank are equally good,
// so a text that has two is ambiguous.
type spellingRank uint8

const (
	asCity spellingRank = iota
	asID
	asCode
	asName
	asVariant // a name typed another way, a translation, or pinyin
	asRare    // a name without its 站 or 市, or pinyin with a less likely reading
	// keptPenalty is added to the ranks of a station that only kept trips use, so that it never takes a
	// name from a station that the feed has.
	keptPenalty
)

// penalty is what to add to the rank of a place's spellings.
func (g *Gazetteer) penalty(place *Place) spellingRank {
	if int(place.station) >= g.feedStations {
		return keptPenalty
	}
	return 0
}

// spell adds a text that must be typed as it is written, apart from case, width and accents.
func (g *Gazetteer) spell(rank spellingRank, text string, place *Place) {
	if key := input.Fold(text); key != "" {
		g.written[key] = append(g.written[key], spelling{rank: rank + g.penalty(place), text: text, place: place})
	}
}

func (g *Gazetteer) addVariant(normal string, s spelling) {
	if normal != "" {
		s.rank += g.penalty(s.place)
		g.variants[normal] = append(g.variants[normal], s)
	}
}

// spellVariants adds the other ways to type a place's name, and its translations and pinyin.
func (g *Gazetteer) spellVariants(place *Place, reader pinyinReader) {
	likely, rare := reader.read(place.Name, g.pinyinHints(place))
	place.pinyin, place.initials = strings.Join(likely, ""), initials(likely)
	pinyin := map[string][]string{} // the syllables of each form of the likely reading
	for _, syllables := range typings(likely) {
		text := strings.Join(syllables, "")
		pinyin[text] = syllables
		g.addVariant(text, spelling{asVariant, text, place, syllables})
	}
	for _, syllables := range rare {
		text := strings.Join(syllables, "")
		g.addVariant(text, spelling{asRare, text, place, syllables})
	}
	for _, name := range g.names(place) {
		for _, normal := range normalForms(name) {
			g.addVariant(normal, spelling{asVariant, name, place, pinyin[normal]})
			shorter, _ := stems(normal)
			for _, stem := range shorter {
				g.addVariant(stem, spelling{rank: asRare, text: name, place: place})
			}
		}
	}
	if stem, ok := strings.CutSuffix(place.pinyin, "zhan"); ok && strings.HasSuffix(place.Name, "站") {
		g.addVariant(stem, spelling{asRare, stem, place, likely})
	}
}

// names returns a place's name and its translations.
func (g *Gazetteer) names(place *Place) []string {
	names := []string{place.Name}
	if place.Level != CityLevel {
		for _, translation := range g.stations[place.station].Translations {
			names = append(names, translation.Name)
		}
	}
	return names
}

// pinyinHints returns the translations that may start with the pinyin of a place's name.
func (g *Gazetteer) pinyinHints(place *Place) []Translation {
	var hints []Translation
	for _, s := range place.Stations {
		if s == place.station || place.Level == CityLevel && strings.HasPrefix(g.stations[s].Name, place.Name) {
			hints = append(hints, g.stations[s].Translations...)
		}
	}
	return hints
}

// writtenAs returns the best spellings among the cities, ids, codes and names that are written like a text.
func (g *Gazetteer) writtenAs(text string) []spelling {
	all := g.written[input.Fold(text)]
	found := bestOf(all)
	if len(found) == 0 {
		return nil
	}
	rank := found[0].rank % keptPenalty
	if rank == asCity {
		// A city stands for its own station of that name, but not for a namesake outside it.
		city := found[0].place
		found = keep(all, func(s spelling) bool {
			return s.rank == asCity || s.rank == asName && !slices.ContainsFunc(g.whole(s.place).Stations, city.Has)
		})
	}
	if _, umlaut := withV(text); umlaut && rank != asID && rank != asCode {
		// Lüliang is not Luliang with an accent, but another name.
		found = keep(found, func(s spelling) bool { _, has := withV(s.text); return has })
	}
	if rank == asID {
		return prefer(found, func(s spelling) bool { return s.text == text })
	}
	return preferAccents(found, text)
}

// variantsOf returns the best spellings that have the normal form of a text, or else of the text without a
// suffix such as 站. It reports whether such a suffix says that a station is meant, and not a city.
func (g *Gazetteer) variantsOf(text string) (found []spelling, isStation bool) {
	typed, umlaut := withV(text)
	found, isStation = g.variantsOrStems(typed)
	if len(found) == 0 && umlaut {
		// A feed may write Lübeck as Lubeck. In pinyin, however, lu is another syllable.
		found, isStation = g.variantsOrStems(text)
		found = keep(found, func(s spelling) bool { return s.place.pinyin == "" })
	}
	return preferAccents(bestOf(found), text), isStation
}

func (g *Gazetteer) variantsOrStems(text string) (found []spelling, isStation bool) {
	normal := normalize(text)
	found = g.variants[normal]
	if len(found) == 0 {
		var shorter []string
		shorter, isStation = stems(normal)
		for _, stem := range shorter {
			found = append(found, g.variants[stem]...)
		}
		if isStation {
			found = keep(found, func(s spelling) bool { return s.place.Level != CityLevel })
		}
	}
	if len(found) == 0 || !strings.ContainsFunc(text, isSeparator) {
		return found, isStation
	}
	words := strings.FieldsFunc(input.Fold(text), isSeparator)
	return keep(found, func(s spelling) bool { return s.text == text || breaksBetween(words, s.syllables) }), isStation
}

// breaksBetween reports whether no word ends inside a syllable: Jin'an is not ji-nan.
func breaksBetween(words, syllables []string) bool {
	wordsEnd, syllablesEnd := 0, 0
	for _, word := range words {
		wordsEnd += len(word)
		for syllablesEnd < wordsEnd {
			if len(syllables) == 0 {
				return true
			}
			syllablesEnd += len(syllables[0])
			syllables = syllables[1:]
		}
		if syllablesEnd != wordsEnd {
			return false
		}
	}
	return true
}

// bestOf returns the spellings of the best rank.
func bestOf(all []spelling) []spelling {
	if len(all) < 2 {
		return all
	}
	best := slices.MinFunc(all, func(a, b spelling) int { return cmp.Compare(a.rank, b.rank) }).rank
	return keep(all, func(s spelling) bool { return s.rank == best })
}

// preferAccents takes someone who types accents at their word: Münster is not Munster, though Munster may be either.
func preferAccents(all []spelling, text string) []spelling {
	if len(all) < 2 || isASCII(text) || input.Fold(text) == strings.ToLower(text) {
		return all
	}
	typed := decompose(text)
	return prefer(all, func(s spelling) bool { return decompose(s.text) == typed })
}

// prefer returns the wanted spellings, or all if none is wanted.
func prefer(all []spelling, wanted func(spelling) bool) []spelling {
	if slices.ContainsFunc(all, wanted) {
		return keep(all, wanted)
	}
	return all
}

// keep returns the wanted spellings, and leaves its argument as it is.
func keep(all []spelling, wanted func(spelling) bool) []spelling {
	return slices.DeleteFunc(slices.Clone(all), func(s spelling) bool { return !wanted(s) })
}
