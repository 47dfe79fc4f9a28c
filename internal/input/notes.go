package input

import (
	"fmt"
	"strings"
)

// AppendNote adds a line such as "trips skipped: 2 (G1, G7)" to a summary. Without items it adds nothing.
func AppendNote(notes []string, what string, items []string) []string {
	if len(items) == 0 {
		return notes
	}
	return append(notes, fmt.Sprintf("%s: %d (%s)", what, len(items), Examples(items)))
}

// Examples lists the first few items for a message.
func Examples(items []string) string {
	const shown = 5
	if len(items) > shown {
		return strings.Join(items[:shown], ", ") + ", …"
	}
	return strings.Join(items, ", ")
}
