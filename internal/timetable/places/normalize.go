package places

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gosimple/unidecode"
	"golang.org/x/text/unicode/norm"

	"github.com/seatgrid/seatgrid/internal/input"
)

// normalize reduces a name to what all its ordinary spellings share. It drops letter case, accents, spaces and
// punctuation, writes Latin letters such as ß and ł in ASCII, and simplifies traditional characters.
func normalize(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return text
	}
	var normal strings.Builder
	normal.Grow(len(text))
	for _, r := range input.Fold(text) {
		switch {
		case isSeparator(r):
		case r < utf8.RuneSelf:
			normal.WriteByte(byte(r))
		case r < firstCJK && unicode.Is(unicode.Latin, r):
			normal.WriteString(strings.ToLower(unidecode.Unidecode(string(r))))
		default:
			normal.WriteRune(simplify(r))
		}
	}
	return normal.String()
}

// firstCJK is where Unicode's Chinese, Japanese and Korean blocks start.
const firstCJK = 0x2e80

// isSeparator also takes in the apostrophes that Unicode counts as letters.
func isSeparator(r rune) bool { return r == 'ʼ' || r == 'ʻ' || input.IsSeparator(r) }

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// These replace letters in lower-case text whose accents stand apart from their letters.
var (
	// asTwoLetters is how German and the Nordic languages do without their own letters.
	asTwoLetters = strings.NewReplacer("a\u0308", "ae", "o\u0308", "oe", "u\u0308", "ue", "ø", "oe", "a\u030a", "aa")
	// asV is how pinyin does without ü. Only after l and n does ü make another syllable than u.
	asV = strings.NewReplacer("lu\u0308", "lv", "nu\u0308", "nv")
)

func decompose(text string) string { return strings.ToLower(norm.NFKD.String(text)) }

// withV returns a text with lv and nv in place of lü and nü, and reports whether it had either.
func withV(text string) (string, bool) {
	if !strings.ContainsAny(text, "üÜǖǘǚǜǕǗǙǛ\u0308") {
		return text, false
	}
	decomposed := decompose(text)
	replaced := asV.Replace(decomposed)
	return replaced, replaced != decomposed
}

// normalForms returns the normal forms of the ways to type a name: Mühlfeld is muhlfeld or muehlfeld.
func normalForms(name string) []string {
	forms := []string{normalize(name)}
	if !isASCII(name) {
		typedWithV, _ := withV(name)
		forms = append(forms, normalize(typedWithV), normalize(asTwoLetters.Replace(decompose(name))))
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// citySuffix may follow the name of a city, and stationSuffixes that of a station. The longest come first.
const citySuffix = "市"

var stationSuffixes = []string{"火车站", "车站", "站", "railwaystation", "trainstation", "station", "huochezhan", "zhan"}

// stems returns what is left of a normal form without a suffix that only says "station" or "city". There may be
// several, because a name can itself end in 车. It reports whether the suffix says "station".
func stems(normal string) (found []string, isStation bool) {
	const shortest = 2 // 沙市 is a name, not the city of 沙
	if stem, ok := strings.CutSuffix(normal, citySuffix); ok && utf8.RuneCountInString(stem) >= shortest {
		return []string{stem}, false
	}
	for _, suffix := range stationSuffixes {
		if stem, ok := strings.CutSuffix(normal, suffix); ok && utf8.RuneCountInString(stem) >= shortest {
			found = append(found, stem)
		}
	}
	return found, true
}
