package rail

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Position is a point in one source's change stream: the end of a transaction.
//
// Time leads the order, so positions keep rising when a restored database reuses its LSNs, and
// two histories never share a position. It also dates the journal. It says nothing of how fresh a
// copy is: see grid.Copy.AsOf.
type Position struct {
	// Time is the latest time of a commit or Mark so far, in Unix microseconds. One that is ahead of
	// the listener's clock does not count, so no single clock or commit can drag it into the future.
	Time int64
	LSN  uint64
	// Part is zero between transactions, and counts the parts of an oversized one.
	Part uint32
}

// Compare orders two positions of one source.
func (p Position) Compare(o Position) int {
	return cmp.Or(cmp.Compare(p.Time, o.Time), cmp.Compare(p.LSN, o.LSN), cmp.Compare(p.Part, o.Part))
}

// Before reports whether p comes before o.
func (p Position) Before(o Position) bool { return p.Compare(o) < 0 }

// Covers reports whether p includes all that o does.
func (p Position) Covers(o Position) bool { return p.Time >= o.Time && p.LSN >= o.LSN }

// Later returns the earliest position that covers both.
func (p Position) Later(o Position) Position {
	return Position{Time: max(p.Time, o.Time), LSN: max(p.LSN, o.LSN)}
}

// AsOf returns the position's Time.
func (p Position) AsOf() time.Time { return time.UnixMicro(p.Time).UTC() }

// AppendToken adds a source's position to a token that begins at b[start].
func AppendToken(b []byte, start int, source Source, p Position) []byte {
	if len(b) > start {
		b = append(b, '.')
	}
	b = append(strconv.AppendUint(b, uint64(source)+1, 16), '-')
	b = append(strconv.AppendInt(b, p.Time, 16), '-')
	return strconv.AppendUint(b, p.LSN, 16)
}

// Token spells one source's position.
func (p Position) Token(source Source) string {
	return string(AppendToken(nil, 0, source, p))
}

// ParseToken reads a position token into a position for each source, zero where it names none.
// Tokens joined by a dot stand for the later of their positions.
func ParseToken(token string, sources int) ([]Position, error) {
	positions := make([]Position, sources)
	for part := range strings.SplitSeq(token, ".") {
		var numbers [3]uint64
		fields := strings.SplitN(part, "-", len(numbers))
		for i, field := range fields {
			var err error
			if numbers[i], err = strconv.ParseUint(field, 16, 63); err != nil {
				numbers[0] = 0
				break
			}
		}
		if len(fields) != len(numbers) || numbers[0] == 0 || numbers[0] > uint64(sources) {
			return nil, fmt.Errorf("%.80q is not a position that this cluster gave out", token)
		}
		if p := (Position{Time: int64(numbers[1]), LSN: numbers[2]}); positions[numbers[0]-1].Before(p) {
			positions[numbers[0]-1] = p
		}
	}
	return positions, nil
}
