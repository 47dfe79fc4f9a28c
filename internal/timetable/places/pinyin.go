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

// placeReadings are readings that are usual in place names but not in running text.
var placeReadings = map[rune]string{'重': "chong", '长': "chang", '厦': "xia", '都': "du", '蚌': "beng", '什': "shi"}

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

// read returns a Chinese name's pinyin and initials. A translation that starts with the name's
// pinyin settles the characters that have several readings.
func (p pinyinReader) read(name string, hints []Translation) (full, initials string) {
	runes := []rune(input.Squeeze(name))
	if len(runes) > maxPinyinRunes || !slices.ContainsFunc(runes, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
		return "", ""
	}
	syllables := p.syllables(runes, hints)
	for _, syllable := range syllables {
		initials += string([]rune(syllable)[0])
	}
	return strings.Join(syllables, ""), initials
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

// syllables returns a reading for each character: from the first hint that spells them all, or else the likeliest.
func (p pinyinReader) syllables(runes []rune, hints []Translation) []string {
	for _, hint := range hints {
		if syllables, ok := p.split(runes, input.Squeeze(hint.Name)); ok {
			return syllables
		}
	}
	var syllables []string
	for _, r := range runes {
		syllables = append(syllables, p.readings(r)[0])
	}
	return syllables
}
