package input

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold removes the differences of case, width, accents and spacing.
func Fold(text string) string {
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

// Squeeze folds a text and keeps only its letters and digits.
func Squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if IsSeparator(r) {
			return -1
		}
		return r
	}, Fold(text))
}

// IsSeparator reports whether a character is neither part of a letter nor a digit.
func IsSeparator(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
