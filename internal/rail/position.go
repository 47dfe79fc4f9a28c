package rail

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Position is a point in one source's change stream, normally the end of a transaction. Positions of
// different sources cannot be compared. The zero Position is before the start of the stream.
//
// # Invariants
//
//   - Along a stream, Time never falls, and each position is after the one before it by Compare.
//   - LSN rises as long as the database keeps its history. It falls back when the database is restored from
//     a backup. Time goes on rising then, so two histories never share a position.
//   - Time orders positions and dates the journal. It does not say how fresh a copy is: see grid.Copy.AsOf.
//
// # Two comparisons
//
// Compare and Before answer "which came first in the stream?". They are a total order, by Time, then LSN,
// then Part. Use them to sort, to search the journal, and to skip changes that were already applied.
//
// Covers and Later answer "has this copy got as far as a reader requires?". They are a partial order in which
// both Time and LSN must have been reached, and they ignore Part. Use them before answering from a copy.
//
// The two agree on transactions of one history, and differ across a restore:
//
//		Time  LSN
//	a	100   50    a ticket is sold, and the buyer is given this position
//		            the database is restored to LSN 30, which loses the sale
//	b	200   40    the first commit after the restore
//
// Here a.Before(b), so the stream moves on to b. But neither covers the other, so a copy at b does not
// answer a reader who requires a. a.Later(b) is {200, 50}, a point that no stream need ever stop at.
type Position struct {
	// Time is the latest time of any commit so far, or of any mark that seatgrid wrote into the stream, in Unix
	// microseconds. A time ahead of the listener's clock is left out, so one wrong clock cannot move it into the future.
	Time int64
	// LSN is the place in Postgres's write-ahead log.
	LSN uint64
	// Part is zero between transactions. A very large transaction is applied in parts, and Part counts
	// those applied so far. A copy whose Part is not zero holds half a transaction and must not answer.
	Part uint32
}

// Compare returns -1, 0 or +1 as p comes before, at or after o in the stream.
func (p Position) Compare(o Position) int {
	return cmp.Or(cmp.Compare(p.Time, o.Time), cmp.Compare(p.LSN, o.LSN), cmp.Compare(p.Part, o.Part))
}

// Before reports whether p comes before o.
func (p Position) Before(o Position) bool { return p.Compare(o) < 0 }

// Covers reports whether p has reached both the Time and the LSN of o. It is not the opposite of Before.
func (p Position) Covers(o Position) bool { return p.Time >= o.Time && p.LSN >= o.LSN }

// Later returns the earliest position that covers both p and o. It may be neither of them.
func (p Position) Later(o Position) Position {
	return Position{Time: max(p.Time, o.Time), LSN: max(p.LSN, o.LSN)}
}

// AsOf returns the position's Time.
func (p Position) AsOf() time.Time { return time.UnixMicro(p.Time).UTC() }

// AppendToken adds a source's position to a token that begins at b[start]. A token is the text by which a
// client asks to see its own writes: for each source, its ordinal, Time and LSN in hexadecimal, joined by
// hyphens. A dot separates the sources.
func AppendToken(b []byte, start int, source Source, p Position) []byte {
	if len(b) > start {
		b = append(b, '.')
	}
	b = append(strconv.AppendUint(b, uint64(source)+1, 16), '-')
	b = append(strconv.AppendInt(b, p.Time, 16), '-')
	return strconv.AppendUint(b, p.LSN, 16)
}

// Token returns the token that names this position of one source.
func (p Position) Token(source Source) string {
	return string(AppendToken(nil, 0, source, p))
}

// ParseToken reads a token into a position for each source, zero where it names none. If it names a
// source twice, as tokens joined by a dot may, the position that comes last in the stream counts.
func ParseToken(token string, sources int) ([]Position, error) {
	positions := make([]Position, sources)
	for part := range strings.SplitSeq(token, ".") {
		ordinal, p, ok := parseTokenPart(part)
		if !ok || ordinal == 0 || ordinal > uint64(sources) {
			return nil, fmt.Errorf("%.80q is not a position that this cluster gave out", token)
		}
		if positions[ordinal-1].Before(p) {
			positions[ordinal-1] = p
		}
	}
	return positions, nil
}

func parseTokenPart(part string) (ordinal uint64, p Position, ok bool) {
	var numbers [3]uint64
	fields := strings.SplitN(part, "-", len(numbers))
	if len(fields) != len(numbers) {
		return 0, Position{}, false
	}
	for i, field := range fields {
		number, err := strconv.ParseUint(field, 16, 63)
		if err != nil {
			return 0, Position{}, false
		}
		numbers[i] = number
	}
	return numbers[0], Position{Time: int64(numbers[1]), LSN: numbers[2]}, true
}
