package places

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mozillazg/go-pinyin"
	"golang.org/x/text/unicode/norm"

	"github.com/seatgrid/seatgrid/internal/input"
)

// maxPinyinRunes bounds the search through a name's possible readings.
const maxPinyinRunes = 16

// pinyinReader remembers each character's readings, the likeliest first.
type pinyinReader map[rune][]string

func (p pinyinReader) readings(r rune) []string {
	if p[r] != nil {
		return p[r]
	}
	var readings []string
	if usual, ok := placeReadings[r]; ok {
		readings = append(readings, usual)
	}
	for marked := range strings.SplitSeq(pinyin.PinyinDict[int(r)], ",") {
		// ü is typed as v or as u.
		for _, reading := range []string{input.Fold(strings.ReplaceAll(norm.NFD.String(marked), "u\u0308", "v")), input.Fold(marked)} {
			if reading != "" && !slices.Contains(readings, reading) {
				readings = append(readings, reading)
			}
		}
	}
	if readings == nil {
		readings = []string{string(r)}
	}
	p[r] = readings
	return readings
}

// chineseRunes returns the characters of a name that gets pinyin, or nil.
func chineseRunes(name string) []rune {
	runes := []rune(input.Squeeze(name))
	if len(runes) > maxPinyinRunes || !slices.ContainsFunc(runes, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
		return nil
	}
	return runes
}

// read returns the syllables of a Chinese name, with v for ü. A translation that starts with the name's pinyin
// settles the characters that have several readings. Without one, read also returns the less likely readings.
func (p pinyinReader) read(name string, hints []Translation) (likely []string, rare [][]string) {
	runes := chineseRunes(name)
	for i, r := range runes {
		runes[i] = simplify(r)
	}
	likely = p.byCharacter(runes)
	settled := make([]bool, len(runes))
	for i := 0; i+1 < len(runes); i++ {
		if word, ok := wordReadings[string(runes[i:i+2])]; ok {
			copy(likely[i:], strings.Fields(word))
			settled[i], settled[i+1] = true, true
		}
	}
	if hinted, ok := p.hinted(runes, hints); ok {
		for i, syllable := range hinted {
			// A translation in plain letters writes lü as lu. And programs that make translations misread known words.
			if strings.ReplaceAll(likely[i], "v", "u") != syllable && !settled[i] {
				likely[i] = syllable
			}
		}
		return likely, nil
	}
	for i, r := range runes {
		if settled[i] || !strings.ContainsRune(polyphones, r) {
			continue
		}
		for _, reading := range p.readings(r)[1:] {
			other := slices.Clone(likely)
			other[i] = reading
			rare = append(rare, other)
		}
	}
	return likely, rare
}

// typings returns the ways in which people type a reading: lü is lv, lu, lyu as in passports, or lue.
func typings(syllables []string) [][]string {
	if len(syllables) == 0 {
		return nil
	}
	all := [][]string{syllables}
	if !slices.ContainsFunc(syllables, hasUmlaut) {
		return all
	}
	for _, letters := range []string{"u", "yu", "ue"} {
		typed := slices.Clone(syllables)
		for i, syllable := range typed {
			if hasUmlaut(syllable) {
				typed[i] = strings.Replace(syllable, "v", letters, 1)
			}
		}
		all = append(all, typed)
	}
	return all
}

func hasUmlaut(syllable string) bool {
	return strings.HasPrefix(syllable, "lv") || strings.HasPrefix(syllable, "nv")
}

func initials(syllables []string) string {
	var letters []rune
	for _, syllable := range syllables {
		letters = append(letters, []rune(syllable)[0])
	}
	return string(letters)
}

// split cuts the start of a text into one reading for each character.
func (p pinyinReader) split(runes []rune, text string) ([]string, bool) {
	if len(runes) == 0 {
		return nil, true
	}
	for _, reading := range p.readings(runes[0]) {
		if rest, ok := strings.CutPrefix(text, reading); ok {
			if syllables, ok := p.split(runes[1:], rest); ok {
				return append([]string{reading}, syllables...), true
			}
		}
	}
	return nil, false
}

// hinted returns a reading for each character from the first hint that spells them all.
func (p pinyinReader) hinted(runes []rune, hints []Translation) ([]string, bool) {
	for _, hint := range hints {
		if syllables, ok := p.split(runes, input.Squeeze(hint.Name)); ok {
			return syllables, true
		}
	}
	return nil, false
}

// byCharacter returns the likeliest reading of each character on its own.
func (p pinyinReader) byCharacter(runes []rune) []string {
	var syllables []string
	for _, r := range runes {
		syllables = append(syllables, p.readings(r)[0])
	}
	return syllables
}
