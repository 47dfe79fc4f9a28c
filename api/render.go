package api

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const secondsPerDay = 24 * 60 * 60

// dates spells every day that a RunID can name. time.Format would cost more than the count.
var dates = sync.OnceValue(func() *[1 << 16][10]byte {
	table := new([1 << 16][10]byte)
	for day := range table {
		rail.Date(day).UTC().AppendFormat(table[day][:0], time.DateOnly)
	}
	return table
})

func appendDate(b []byte, d rail.Date) []byte { return append(b, dates()[uint16(d)][:]...) }

func twoDigits(b []byte, n uint32) { b[0], b[1] = '0'+byte(n/10), '0'+byte(n%10) }

// appendLocalTime writes 2027-01-10T09:00:00 for a time that already includes its offset.
func appendLocalTime(b []byte, local rail.Instant) []byte {
	b = slices.Grow(b, 19)
	text := (*[19]byte)(b[len(b):][:19])
	day, second := uint64(local)/secondsPerDay, uint32(uint64(local)%secondsPerDay)
	*(*[10]byte)(text[:]) = dates()[uint16(day)]
	text[10], text[13], text[16] = 'T', ':', ':'
	twoDigits(text[11:], second/3600)
	twoDigits(text[14:], second/60%60)
	twoDigits(text[17:], second%60)
	return b[:len(b)+19]
}

// appendTime writes RFC 3339 in a station's UTC offset.
func appendTime(b []byte, at rail.Instant, offset int32) []byte {
	b = append(appendLocalTime(b, at+rail.Instant(offset)), "+00:00"...)
	zone := b[len(b)-6:]
	if offset < 0 {
		zone[0], offset = '-', -offset
	}
	twoDigits(zone[1:], uint32(offset)/3600)
	twoDigits(zone[4:], uint32(offset)/60%60)
	return b
}

func appendInt(b []byte, n int) []byte {
	switch u := uint32(n); {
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

// appendComma separates an element from the one before it, if there is one.
func appendComma(b []byte) []byte {
	if last := b[len(b)-1]; last != '[' && last != '{' {
		return append(b, ',')
	}
	return b
}

// appendRide opens an object with the fields that rows and tickets share.
func (e *edition) appendRide(b []byte, ride *timetable.Ride) []byte {
	b = e.appendTrip(append(b, `{"trip_id":"`...), &e.trips[ride.Trip], false)
	b = appendDate(append(b, `","service_date":"`...), ride.Run.Date())
	b = append(append(b, `","from":"`...), e.stations[ride.FromStation].id...)
	b = append(append(b, `","to":"`...), e.stations[ride.ToStation].id...)
	b = appendInt(append(b, `","from_stop":`...), int(ride.From))
	b = appendInt(append(b, `,"to_stop":`...), int(ride.To))
	b = appendTime(append(b, `,"departs":"`...), ride.Departs, ride.DepartsOffset)
	b = appendTime(append(b, `","arrives":"`...), ride.Arrives, ride.ArrivesOffset)
	return append(b, '"')
}

// rows renders availability rows.
type rows struct {
	reading
	class string // "" for all
	// waitlistFrom is the earliest departure whose waitlist is open.
	waitlistFrom rail.Instant
}

func (s *Server) rows(r reading, class string) rows {
	return rows{r, class, r.now.Add(s.settings.Load().WaitlistCutoff)}
}

// classRange returns the classes of a train that were asked for.
func (c *consistText) classRange(name string) (first, end rail.Class) {
	if name == "" {
		return 0, rail.Class(len(c.names))
	}
	if class, ok := c.Class(name); ok {
		return class, class + 1
	}
	return 0, 0
}

// appendRow leaves the row open for more fields.
func (r *rows) appendRow(b []byte, ride *timetable.Ride, remaining compute.Remaining) []byte {
	trip := &r.trips[ride.Trip]
	consist := &r.consists[trip.consist]
	first, end := consist.classRange(r.class)
	b = append(r.appendRide(b, ride), `,"remaining":`...)
	brace, soldOut := len(b), false
	for class := first; class < end; class++ {
		n := remaining.Of(class)
		b, soldOut = appendInt(append(b, consist.keys[class]...), n), soldOut || n == 0
	}
	b[brace] = '{'
	if b = append(b, '}'); !soldOut {
		return b
	}
	if trip.rationed {
		if opens, ok := r.SaleOpens(&r.Trips[ride.Trip], ride.Run.Date()); ok && r.now < opens {
			return append(appendTime(append(b, `,"on_sale_at":"`...), opens, ride.DepartsOffset), '"')
		}
	}
	if ride.Departs <= r.waitlistFrom {
		return b
	}
	b = append(b, `,"waitlist":[`...)
	for class := first; class < end; class++ {
		if remaining.Of(class) == 0 {
			b = append(append(append(appendComma(b), '"'), consist.names[class]...), '"')
		}
	}
	return append(b, ']')
}

// appendStations writes the names of the stations that the rides use.
func (e *edition) appendStations(b []byte, rides []timetable.Ride) []byte {
	b = append(b, `,"stations":{`...)
	// recent spares most rides the search, whose branches cannot be predicted. It holds each station plus one.
	var room, recent [64]timetable.StationIndex
	seen := room[:0]
	for i := range rides {
		for _, s := range [...]timetable.StationIndex{rides[i].FromStation, rides[i].ToStation} {
			slot := &recent[uint(s)%uint(len(recent))]
			if *slot == s+1 {
				continue
			}
			*slot = s + 1
			if at, found := slices.BinarySearch(seen, s); !found {
				seen = slices.Insert(seen, at, s)
			}
		}
	}
	for _, s := range seen {
		b = append(append(append(appendComma(b), '"'), e.stations[s].id...), `":"`...)
		b = append(append(b, e.stations[s].name...), '"')
	}
	return append(b, '}')
}

// localTime is appendTime for the calls that can afford a time.Time.
func localTime(t time.Time) string {
	_, offset := t.Zone()
	return string(appendTime(nil, rail.InstantOf(t), int32(offset)))
}
