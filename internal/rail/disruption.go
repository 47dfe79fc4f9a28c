package rail

import (
	"encoding/binary"
	"errors"
)

// MaxDelay is the most that a run can be late, or early, at a stop.
const MaxDelay Seconds = 2 * SecondsPerDay

// Disruption is how one run differs from the timetable, apart from its status. What an operator said is
// kept apart from what a realtime feed said. Package running decides between them.
type Disruption struct {
	// Delays has the operator's delay at each stop, or is empty.
	Delays []Seconds
	// Skipped has the stops that the operator has taken out.
	Skipped []Stop
	// Closed has the seats that the operator has taken off sale.
	Closed []Seat
	// AllStopsServed says that the run skips no stop, whatever a feed says.
	AllStopsServed bool
	// Reinstated says that the run goes, even if a feed calls it cancelled.
	Reinstated bool
	Feed       FeedReport
}

// FeedReport is what a realtime feed last said of a run. The zero value says nothing.
type FeedReport struct {
	// Delays has an entry for each stop, or is empty.
	Delays    []StopDelay
	Skipped   []Stop
	Cancelled bool
	// Expires is the railway time from which the report no longer counts.
	Expires Instant
}

// StopDelay is how late a run is at one stop. It is negative for a run that is early.
type StopDelay struct{ Arrival, Departure Seconds }

// IsZero reports whether the report says nothing.
func (f *FeedReport) IsZero() bool { return len(f.Delays) == 0 && len(f.Skipped) == 0 && !f.Cancelled }

// IsZero reports whether the run goes as timetabled.
func (d *Disruption) IsZero() bool {
	return len(d.Delays)+len(d.Skipped)+len(d.Closed) == 0 && !d.AllStopsServed && !d.Reinstated && d.Feed.IsZero()
}

// EncodedDisruption is a Disruption as the journal and the grid keep it. Equal disruptions have equal
// encodings, and the zero one is empty.
//
// It is a sequence of signed varints: the flags, the feed's expiry, and then five lists, each after its
// length. They are the operator's delays, skipped stops and closed seats, and the feed's delays (arrival,
// then departure) and skipped stops.
type EncodedDisruption []byte

const (
	flagAllStopsServed = 1 << iota
	flagReinstated
	flagFeedCancelled
)

var errDamagedDisruption = errors.New("a run's disruption is damaged")

// Encode returns the disruption's encoding.
func (d *Disruption) Encode() EncodedDisruption {
	if d.IsZero() {
		return nil
	}
	var flags int64
	if d.AllStopsServed {
		flags |= flagAllStopsServed
	}
	if d.Reinstated {
		flags |= flagReinstated
	}
	if d.Feed.Cancelled {
		flags |= flagFeedCancelled
	}
	b := binary.AppendVarint(nil, flags)
	b = binary.AppendVarint(b, int64(d.Feed.Expires))
	b = appendList(b, d.Delays)
	b = appendList(b, d.Skipped)
	b = appendList(b, d.Closed)
	b = appendList(b, FlattenDelays(d.Feed.Delays))
	return appendList(b, d.Feed.Skipped)
}

// Decode reverses Encode.
func (e EncodedDisruption) Decode() (d Disruption, err error) {
	if len(e) == 0 {
		return d, nil
	}
	in := varints{rest: e}
	flags := in.next()
	d.AllStopsServed = flags&flagAllStopsServed != 0
	d.Reinstated = flags&flagReinstated != 0
	d.Feed.Cancelled = flags&flagFeedCancelled != 0
	d.Feed.Expires = Instant(in.next())
	d.Delays = readList[Seconds](&in)
	d.Skipped = readList[Stop](&in)
	d.Closed = readList[Seat](&in)
	d.Feed.Delays = PairDelays(readList[Seconds](&in))
	d.Feed.Skipped = readList[Stop](&in)
	if in.damaged || len(in.rest) > 0 {
		return Disruption{}, errDamagedDisruption
	}
	return d, nil
}

// FlattenDelays lists each stop's arrival delay and then its departure delay, as they are stored.
func FlattenDelays(delays []StopDelay) (flat []Seconds) {
	for _, delay := range delays {
		flat = append(flat, delay.Arrival, delay.Departure)
	}
	return flat
}

// PairDelays reverses FlattenDelays.
func PairDelays(flat []Seconds) []StopDelay {
	if len(flat) < 2 {
		return nil
	}
	delays := make([]StopDelay, len(flat)/2)
	for i := range delays {
		delays[i] = StopDelay{Arrival: flat[2*i], Departure: flat[2*i+1]}
	}
	return delays
}

// StopNumbers widens stops, because JSON would print a slice of bytes in base 64.
func StopNumbers(stops []Stop) (numbers []int) {
	for _, stop := range stops {
		numbers = append(numbers, int(stop))
	}
	return numbers
}

type listItem interface{ Seconds | Stop | Seat }

func appendList[T listItem](b []byte, list []T) []byte {
	b = binary.AppendVarint(b, int64(len(list)))
	for _, item := range list {
		b = binary.AppendVarint(b, int64(item))
	}
	return b
}

func readList[T listItem](in *varints) []T {
	length := in.next()
	if length < 0 || length > int64(len(in.rest)) {
		in.damaged = true
	}
	if in.damaged || length == 0 {
		return nil
	}
	list := make([]T, length)
	for i := range list {
		list[i] = T(in.next())
	}
	return list
}

// varints reads signed varints, and remembers whether one was cut short.
type varints struct {
	rest    []byte
	damaged bool
}

func (in *varints) next() int64 {
	value, size := binary.Varint(in.rest)
	if size <= 0 {
		in.damaged = true
		return 0
	}
	in.rest = in.rest[size:]
	return value
}
