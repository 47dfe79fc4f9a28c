package yamlfile

import (
	"bufio"
	"bytes"
	"regexp"

	"github.com/seatgrid/seatgrid/internal/input"
)

// oddSpace matches a no-break or full-width space where YAML needs a plain one: in the indent, or after a key.
var oddSpace = regexp.MustCompile(`^[ -]*(?:[^#"':]+:)?[\x{A0}\x{202F}\x{3000}]`)

// lineOfOddSpace returns the first line with such a space, or 0. The space cannot be seen, and the parser
// stumbles only on a later line.
func lineOfOddSpace(text []byte) int {
	lines := bufio.NewScanner(input.Decode(bytes.NewReader(text)))
	for number := 1; lines.Scan(); number++ {
		if oddSpace.Match(lines.Bytes()) {
			return number
		}
	}
	return 0
}
