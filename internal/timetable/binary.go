package timetable

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
	"github.com/seatgrid/seatgrid/internal/timetable/tz"
)

// The stored form is this version in one byte, then gzip of a line of JSON and the calls as varints.
const formatVersion = 1

type storedTimetable struct {
	Feed      feedFacts    `json:"feed"`
	PlanName  string       `json:"plan_name"`
	Plan      []byte       `json:"plan"`
	BuiltIn   bool         `json:"built_in"`
	Stations  []Station    `json:"stations"`
	Calendars []Calendar   `json:"calendars"`
	Consists  []*Consist   `json:"consists"` // stored whole, so that no later reading of the plan can move a seat
	Trips     []storedTrip `json:"trips"`
}

type storedTrip struct {
	ID       string        `json:"id"`
	Train    string        `json:"train"`
	No       rail.TripNo   `json:"no"`
	Stops    rail.Stop     `json:"stops"`
	Source   rail.Source   `json:"source,omitempty"`
	Consist  int           `json:"consist,omitempty"`
	Days     CalendarIndex `json:"days,omitempty"`
	FeedDays CalendarIndex `json:"feed_days,omitempty"`
	KeptZone string        `json:"kept_zone,omitempty"` // set on kept trips only

	Sequences []uint32     `json:"sequences,omitempty"`
	Service   plan.Service `json:"service,omitzero"`

	Variant   bool `json:"variant,omitempty"`
	Swapped   bool `json:"swapped,omitempty"`
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// A call's first varint is its station, shifted left by callBits to make room for these flags.
const (
	boardBit = 1 << iota
	alightBit
	callBits = iota
)

// MarshalBinary returns the form that is stored in Postgres. Equal timetables give equal bytes.
func (t *Timetable) MarshalBinary() ([]byte, error) {
	stored := storedTimetable{
		Feed: t.feed, PlanName: t.plan.Name(), Plan: t.plan.Text, BuiltIn: t.plan.BuiltIn,
		Stations: t.Stations, Calendars: t.calendars,
	}
	consists := map[*Consist]int{}
	var calls []byte
	for i := range t.Trips {
		trip := &t.Trips[i]
		if _, seen := consists[trip.Consist]; !seen {
			consists[trip.Consist] = len(stored.Consists)
			stored.Consists = append(stored.Consists, trip.Consist)
		}
		s := storedTrip{
			ID: trip.ID, Train: trip.Train, No: trip.No, Stops: rail.Stop(len(trip.Calls)), Source: trip.Source, Consist: consists[trip.Consist],
			Days: trip.days, FeedDays: trip.feedDays, Variant: trip.variant, Swapped: trip.swapped, Withdrawn: trip.Withdrawn, Sequences: trip.Sequences,
			Service: trip.Service,
		}
		if trip.Kept {
			s.KeptZone = trip.zone.Location.String()
		}
		stored.Trips = append(stored.Trips, s)
		calls = appendCalls(calls, trip.Calls)
	}
	header, err := json.Marshal(stored)
	if err != nil {
		return nil, fmt.Errorf("encoding the timetable: %w", err)
	}
	out := bytes.NewBuffer([]byte{formatVersion})
	packer := gzip.NewWriter(out)
	_, err = packer.Write(slices.Concat(header, []byte{'\n'}, calls))
	err = errors.Join(err, packer.Close())
	return out.Bytes(), err
}

// appendCalls writes five varints for each call: the station with its flags, the metres since the call
// before, the bits of Travelled, the running time since the call before, and the length of the halt.
func appendCalls(dst []byte, calls []Call) []byte {
	var before Call
	for _, c := range calls {
		station := uint64(c.Station) << callBits
		if c.Board {
			station |= boardBit
		}
		if c.Alight {
			station |= alightBit
		}
		for _, n := range [...]uint64{
			station, uint64(c.Metres - before.Metres), uint64(math.Float32bits(c.Travelled)),
			uint64(c.Arrives - before.Departs), uint64(c.Departs - c.Arrives),
		} {
			dst = binary.AppendUvarint(dst, n)
		}
		before = c
	}
	return dst
}

func readCalls(src *bytes.Reader, stops rail.Stop, stations int) ([]Call, error) {
	calls := make([]Call, stops)
	var before Call
	for i := range calls {
		var n [5]uint64
		for j := range n {
			var err error
			if n[j], err = binary.ReadUvarint(src); err != nil {
				return nil, err
			}
		}
		station, metres, travelled, running, halt := n[0], n[1], n[2], n[3], n[4]
		if station>>callBits >= uint64(stations) {
			return nil, errors.New("a call is at no station")
		}
		arrives := before.Departs + rail.Seconds(running)
		calls[i] = Call{
			Station: StationIndex(station >> callBits), Board: station&boardBit != 0, Alight: station&alightBit != 0,
			Metres: before.Metres + int32(metres), Travelled: math.Float32frombits(uint32(travelled)),
			Arrives: arrives, Departs: arrives + rail.Seconds(halt),
		}
		before = calls[i]
	}
	return calls, nil
}

// Unmarshal reads what MarshalBinary wrote.
func Unmarshal(data []byte) (*Timetable, error) {
	if len(data) > 0 && data[0] > formatVersion {
		return nil, fmt.Errorf("the stored timetable has format %d, and this program reads format %d; upgrade seatgrid", data[0], formatVersion)
	}
	t, err := unmarshal(data)
	if err != nil {
		return nil, fmt.Errorf("the stored timetable is damaged: %w", err)
	}
	return t, nil
}

func unmarshal(data []byte) (*Timetable, error) {
	packed, ok := bytes.CutPrefix(data, []byte{formatVersion})
	if !ok {
		return nil, errors.New("it has no format version")
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(unpacker)
	if err != nil {
		return nil, err
	}
	header, rest, _ := bytes.Cut(plain, []byte{'\n'})
	var stored storedTimetable
	if err := json.Unmarshal(header, &stored); err != nil {
		return nil, err
	}
	t := &Timetable{Stations: stored.Stations, Trips: make([]Trip, len(stored.Trips)), feed: stored.Feed, calendars: stored.Calendars}
	if t.plan, err = plan.Parse(stored.PlanName, stored.Plan); err != nil {
		return nil, err
	}
	t.plan.BuiltIn = stored.BuiltIn
	calls := bytes.NewReader(rest)
	zones := tz.Set{}
	for i, s := range stored.Trips {
		if s.Stops < 2 || s.Consist >= len(stored.Consists) || int(s.Days) >= len(t.calendars) {
			return nil, fmt.Errorf("trip %q is incomplete", s.ID)
		}
		trip := &t.Trips[i]
		*trip = Trip{
			ID: s.ID, Train: s.Train, No: s.No, Source: s.Source, Consist: stored.Consists[s.Consist],
			Kept: s.KeptZone != "", Withdrawn: s.Withdrawn, variant: s.Variant, days: s.Days, feedDays: s.FeedDays,
			Sequences: s.Sequences, swapped: s.Swapped, Service: s.Service,
		}
		zone := stored.Feed.Zone
		if trip.Kept {
			zone = s.KeptZone
		}
		if trip.zone, err = zones.Get(zone); err != nil {
			return nil, err
		}
		if trip.Calls, err = readCalls(calls, s.Stops, len(t.Stations)); err != nil {
			return nil, err
		}
	}
	return t, t.finish()
}
