package render

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const secondsPerDay = 24 * 60 * 60

// dates spells every day that a RunID can name, because time.Format would cost more than the count.
var dates = sync.OnceValue(func() *[1 << 16][10]byte {
	table := new([1 << 16][10]byte)
	for day := range table {
		rail.Date(day).UTC().AppendFormat(table[day][:0], time.DateOnly)
	}
	return table
})

func appendDate(b []byte, d rail.Date) []byte { return append(b, dates()[uint16(d)][:]...) }

func putTwoDigits(b []byte, n uint32) { b[0], b[1] = '0'+byte(n/10), '0'+byte(n%10) }

// appendWallClock writes 2027-01-10T09:00:00 for a time to which its UTC offset has been added.
func appendWallClock(b []byte, local rail.Instant) []byte {
	const size = len("2027-01-10T09:00:00")
	day := uint64(local) / secondsPerDay
	second := uint32(uint64(local) % secondsPerDay)
	// Writing through an array's pointer needs no bounds checks.
	b = slices.Grow(b, size)
	text := (*[size]byte)(b[len(b):][:size])
	*(*[10]byte)(text[:]) = dates()[uint16(day)]
	text[10], text[13], text[16] = 'T', ':', ':'
	putTwoDigits(text[11:], second/3600)
	putTwoDigits(text[14:], second/60%60)
	putTwoDigits(text[17:], second%60)
	return b[:len(b)+size]
}

// appendTime writes RFC 3339, without quotes, at a UTC offset in seconds.
func appendTime(b []byte, at rail.Instant, offset int32) []byte {
	b = appendWallClock(b, at+rail.Instant(offset))
	b = append(b, "+00:00"...)
	zone := b[len(b)-6:]
	if offset < 0 {
		zone[0] = '-'
		offset = -offset
	}
	putTwoDigits(zone[1:], uint32(offset)/3600)
	putTwoDigits(zone[4:], uint32(offset)/60%60)
	return b
}

// AppendInt is strconv.AppendInt, made quicker for numbers below 1000, which most counts are.
func AppendInt(b []byte, n int) []byte {
	u := uint32(n)
	switch {
	case n < 0 || n >= 1000:
		return strconv.AppendInt(b, int64(n), 10)
	case n < 10:
		return append(b, '0'+byte(u))
	case n < 100:
		return append(b, '0'+byte(u/10), '0'+byte(u%10))
	default:
		return append(b, '0'+byte(u/100), '0'+byte(u/10%10), '0'+byte(u%10))
	}
}

// AppendComma separates the next element of an array or object from the one before, if there is one.
func AppendComma(b []byte) []byte {
	if last := b[len(b)-1]; last != '[' && last != '{' {
		return append(b, ',')
	}
	return b
}

// AppendStamp writes the fields as_of and position, which say how fresh an answer is. It writes no
// comma before or after them.
func AppendStamp(b []byte, asOfUnixMicro int64, positions *grid.Positions) []byte {
	millis := asOfUnixMicro % 1e6 / 1e3
	b = append(b, `"as_of":"`...)
	b = appendWallClock(b, rail.Instant(asOfUnixMicro/1e6))
	b = append(b, '.', '0'+byte(millis/100), '0'+byte(millis/10%10), '0'+byte(millis%10))
	b = append(b, `Z","position":"`...)
	b = AppendToken(b, positions)
	return append(b, '"')
}

// AppendToken writes positions as the text that a caller can send back in the parameter after. It
// leaves out the sources that have none.
func AppendToken(b []byte, positions *grid.Positions) []byte {
	start := len(b)
	for source := range positions {
		if positions[source].Time != 0 {
			b = rail.AppendToken(b, start, rail.Source(source), positions[source])
		}
	}
	return b
}
