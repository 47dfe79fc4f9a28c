// Package sample generates the network of the demo and the tests: real Chinese stations, served
// by made-up daily trains.
package sample

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

const planFile = "plan.yaml"

// Timetable builds the network for a number of ticket databases.
func Timetable(sources int) (*timetable.Timetable, error) {
	feed, err := gtfs.ReadFS(Files(), nil)
	if err != nil {
		return nil, err
	}
	salesPlan, err := plan.Parse(planFile, Plan())
	if err != nil {
		return nil, err
	}
	return timetable.Build(feed, salesPlan, sources)
}

// Plan returns the sales plan. It has fares, and no quotas.
func Plan() []byte {
	var cities []string
	codes := map[string][]string{}
	for _, s := range stations {
		if s.city != "" && codes[s.city] == nil {
			cities = append(cities, s.city)
		}
		codes[s.city] = append(codes[s.city], s.code)
	}
	salesPlan := []byte(planRules + "cities:\n")
	for _, city := range cities {
		salesPlan = fmt.Appendf(salesPlan, "  %s: [%s]\n", city, strings.Join(codes[city], ", "))
	}
	return salesPlan
}

// Files returns the GTFS feed.
func Files() fs.FS { return generate() }

// Write puts the feed's files and plan.yaml into a folder, which it creates if need be.
func Write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	files := generate()
	files[planFile] = &fstest.MapFile{Data: Plan()}
	for name, file := range files {
		if err := os.WriteFile(filepath.Join(dir, name), file.Data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

type feed fstest.MapFS

func (f feed) row(file, format string, args ...any) {
	if f[file] == nil {
		f[file] = &fstest.MapFile{Mode: 0o644}
	}
	f[file].Data = fmt.Appendf(f[file].Data, format+"\n", args...)
}

func generate() fstest.MapFS {
	f := feed{}
	f.row("agency.txt", "agency_id,agency_name,agency_url,agency_timezone\nsample,Sample Railway,https://example.com,Asia/Shanghai")
	f.row("calendar.txt", "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\ndaily,1,1,1,1,1,1,1,20200101,20991231")
	f.row("stops.txt", "stop_id,stop_code,stop_name,stop_lat,stop_lon")
	f.row("translations.txt", "table_name,field_name,language,translation,record_id")
	f.row("routes.txt", "route_id,agency_id,route_long_name,route_type")
	f.row("trips.txt", "route_id,service_id,trip_id,trip_short_name")
	f.row("stop_times.txt", "trip_id,arrival_time,departure_time,stop_id,stop_sequence")
	byCode := map[string]station{}
	for _, s := range stations {
		byCode[s.code] = s
		f.row("stops.txt", "%s,%[1]s,%s,%.2f,%.2f", s.code, s.name, s.lat, s.lon)
		f.row("translations.txt", "stops,stop_name,zh-Latn,%s,%s", s.pinyin, s.code)
	}
	for route, l := range lines {
		var stops []station
		for code := range strings.FieldsSeq(l.stops) {
			stops = append(stops, byCode[code])
		}
		f.row("routes.txt", "%d,sample,%s - %s,2", route, stops[0].name, stops[len(stops)-1].name)
		for n := range 2 * l.trains {
			train := fmt.Sprint(l.letter, l.firstNumber+n)
			f.row("trips.txt", "%d,daily,%s,%[2]s", route, train)
			departs := l.first + (l.last-l.first)*(n/2)/(l.trains-1) + n%2*7
			f.stopTimes(train, stops, departs, kilometresPerHour[l.letter], n/2)
			slices.Reverse(stops)
		}
	}
	return fstest.MapFS(f)
}

// stopTimes writes a train's calls. Successive trains take turns to pass the small stations.
func (f feed) stopTimes(train string, stops []station, minute int, speed float64, turn int) {
	const dwellMinutes, brakingMinutes = 2, 4
	sequence := 0
	for i, s := range stops {
		if i > 0 {
			minute += int(kilometres(stops[i-1], s) / speed * hour)
		}
		if !s.hub && (i+turn)%3 == 0 {
			continue
		}
		arrives := minute
		if i > 0 && i < len(stops)-1 {
			minute += dwellMinutes
		}
		sequence++
		f.row("stop_times.txt", "%s,%s,%s,%s,%d", train, rail.Seconds(arrives*60), rail.Seconds(minute*60), s.code, sequence)
		minute += brakingMinutes
	}
}

func kilometres(a, b station) float64 {
	const perDegreeNorth, perDegreeEast = 111, 93
	return math.Hypot((a.lat-b.lat)*perDegreeNorth, (a.lon-b.lon)*perDegreeEast)
}
