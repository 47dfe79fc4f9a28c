package gtfs

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// Limits of a feed.
const (
	maxFeedBytes = 2 << 30    // unpacked, of the files that are read
	maxFeedRows  = 20_000_000 // in one file; also calls, once frequencies are expanded
	maxStations  = 500_000
	maxTrips     = 2_000_000

	maxServiceUnions = 1000
	maxFeedDepth     = 3
	maxFeedWalked    = 100_000 // entries looked at to find the feed's files
)

// feedFile is one step of reading a feed.
type feedFile struct {
	name     string
	required bool
	columns  string // that it must have
	read     func(*feedReader, *table)
}

// feedFiles is in an order in which every id is defined before it is used.
var feedFiles = []feedFile{
	{"agency.txt", true, "agency_timezone", (*feedReader).readAgencies},
	{"stops.txt", true, "stop_id stop_name", (*feedReader).readStops},
	{"translations.txt", false, "translation", (*feedReader).readTranslations},
	{"calendar.txt", false, "service_id start_date end_date " + weekdayColumns, (*feedReader).readCalendars},
	{"calendar_dates.txt", false, "service_id date exception_type", (*feedReader).readCalendarDates},
	{"routes.txt", true, "route_id", (*feedReader).readRoutes},
	{"trips.txt", true, "route_id service_id trip_id", (*feedReader).readTrips},
	{"stop_times.txt", true, "trip_id arrival_time departure_time stop_id stop_sequence", (*feedReader).readStopTimes},
	{"transfers.txt", false, "transfer_type", (*feedReader).readTransfers},
	{"frequencies.txt", false, "trip_id start_time end_time headway_secs", (*feedReader).readFrequencies},
}

// feedReader builds a Feed file by file. Its maps resolve the ids by which later files refer to earlier ones.
type feedReader struct {
	timetable.Feed
	stationIDs map[string]places.StationIndex // NoStation for entrances and other places where no train calls
	serviceIDs map[string]timetable.CalendarIndex
	services   []service // by CalendarIndex
	routes     map[string]plan.Service
	tripIDs    map[string]int
	calls      int // of all trips so far
	log        faultLog

	// These name trips for the summary.
	tooShort, onDemand, interpolated []string
}

// Read reads a GTFS zip or folder. If progress is not nil, it is told of the bytes read.
func Read(path string, progress func(done, total int64)) (*timetable.Feed, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("reading the feed: %w", err)
	}
	if info.IsDir() {
		return ReadFS(os.DirFS(path), progress)
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; give a GTFS zip, or the folder that holds stops.txt", path, err)
	}
	defer archive.Close()
	return ReadFS(archive, progress)
}

// ReadFS is Read for any file system.
func ReadFS(fsys fs.FS, progress func(done, total int64)) (*timetable.Feed, error) {
	paths, err := findFeed(fsys)
	if err != nil {
		return nil, err
	}
	total, err := feedSize(fsys, paths)
	if err != nil {
		return nil, err
	}
	r := &feedReader{
		stationIDs: map[string]places.StationIndex{}, serviceIDs: map[string]timetable.CalendarIndex{},
		routes: map[string]plan.Service{}, tripIDs: map[string]int{}, log: faultLog{skippedTrips: map[string]bool{}},
	}
	var done int64
	advance := func(bytes int) {
		done += int64(bytes)
		if progress != nil {
			progress(done, total)
		}
	}
	for _, file := range feedFiles {
		if paths[file.name] != "" {
			if err := r.readFile(fsys, paths[file.name], file, advance); err != nil {
				return nil, timetable.JoinFaults(r.log.skips, append(r.log.refusals, err)...)
			}
		}
	}
	return r.finish(paths)
}

func (r *feedReader) readFile(fsys fs.FS, path string, file feedFile, advance func(int)) error {
	source, err := fsys.Open(path)
	if err != nil {
		return fmt.Errorf("reading the feed: %w", err)
	}
	defer source.Close()
	t := newTable(path, &meter{Reader: source, advance: advance}, strings.Fields(file.columns), &r.log)
	if t.Err == nil {
		file.read(r, t)
	}
	r.log.refuse(t.takeFault())
	r.log.checkShare(t.skips, t.count)
	if t.rows == nil {
		r.Notes = append(r.Notes, path+" is empty")
	}
	return t.Err
}

// finish drops the trips that cannot be sold, and returns the feed unless its faults refuse it. paths are its files.
func (r *feedReader) finish(paths map[string]string) (*timetable.Feed, error) {
	r.checkServices()
	r.log.checkShare(len(r.log.skippedTrips), len(r.tripIDs))
	r.Trips = slices.DeleteFunc(r.Trips, func(trip timetable.FeedTrip) bool { return trip.Calls == nil || r.log.skippedTrips[trip.ID] })
	if len(r.Trips) == 0 {
		r.log.refuse(&input.FileError{File: "stop_times.txt", Cause: "no trip has two stops or more and no mistake, so there is nothing to sell"})
	}
	if err := r.log.verdict(); err != nil {
		return nil, err
	}
	slices.SortFunc(r.Trips, func(a, b timetable.FeedTrip) int { return strings.Compare(a.ID, b.ID) })
	r.Skips = r.log.skips
	for _, skip := range r.Skips {
		r.Notes = append(r.Notes, skip.String())
	}
	r.Notes = input.AppendNote(r.Notes, "trips skipped because they have fewer than two stops", r.tooShort)
	r.Notes = input.AppendNote(r.Notes, "trips skipped because they run on demand", r.onDemand)
	r.Notes = input.AppendNote(r.Notes, "trips with blank times, which are estimated", r.interpolated)
	r.Notes = input.AppendNote(r.Notes, "fare files of the feed that are not used, because fares come from the plan", fareFiles(paths))
	feed := r.Feed // a copy, so that the reader's maps can be collected
	return &feed, nil
}

// fareFiles returns the names of the feed's files about fares, such as fare_attributes.txt and fare_products.txt.
func fareFiles(paths map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(paths)), func(name string) bool { return !strings.HasPrefix(name, "fare_") })
}

// feedSize returns how many bytes there are to read. It refuses a feed that is too large or lacks a file.
func feedSize(fsys fs.FS, paths map[string]string) (int64, error) {
	var total int64
	for _, file := range feedFiles {
		if paths[file.name] == "" {
			if file.required {
				return 0, &input.FileError{File: file.name, Cause: "the feed lacks this file, which GTFS requires"}
			}
			continue
		}
		info, err := fs.Stat(fsys, paths[file.name])
		if err != nil {
			return 0, fmt.Errorf("reading the feed: %w", err)
		}
		// archive/zip holds a file to the size that it declares, so this stops a zip bomb unread.
		if size := info.Size(); size < 0 || size > maxFeedBytes-total {
			return 0, &input.FileError{File: file.name, Cause: fmt.Sprintf("a feed may be at most %d GiB unpacked", maxFeedBytes>>30)}
		}
		total += info.Size()
	}
	return total, nil
}
