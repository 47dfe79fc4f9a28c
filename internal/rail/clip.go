package rail

import "fmt"

// Clip cuts a user's text to 80 characters, so that an error which quotes it stays short.
func Clip(text string) string {
	if short := fmt.Sprintf("%.80s", text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
