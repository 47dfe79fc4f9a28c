package rail

import "fmt"

// Clip shortens somebody's text for an error message.
func Clip(text string) string {
	if short := fmt.Sprintf("%.80s", text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
