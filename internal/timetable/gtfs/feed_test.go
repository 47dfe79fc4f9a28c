package gtfs_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/gtfs"
)

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	clean := feedtest.Stored(t, feedtest.SmallFeed.Build(t, feedtest.SmallPlan))
	swap := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	for name, save := range map[string]func(string) string{
		"BOM and CRLF":               func(s string) string { return "\ufeff" + swap("\n", "\r\n")(s) },
		"semicolons, decimal commas": swap(",", ";", ".5", ",5"),
		"tabs":                       swap(",", "\t"),
		"spaces":                     swap(",", " , "),
		"quotes":                     func(s string) string { return `"` + strings.TrimSuffix(swap(",", `","`, "\n", "\"\n\"")(s), `"`) },
		"title and empty rows":       func(s string) string { return "Winter timetable\n\n" + swap("\n", "\n,,\n\n")(s) },
		"header case":                swap("stop_id", "Stop ID", "trip_id", "TRIP_ID"),
		"dates and times":            swap("20270101", "2027/1/1", "20271231", "2027-12-31", "08:00:00", "8:00"),
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	} {
		saved := feedtest.Files{}
		for file, text := range feedtest.SmallFeed {
			saved["export/"+strings.ToUpper(file)] = save(text)
		}
		assert.Equal(t, clean, feedtest.Stored(t, saved.Build(t, feedtest.SmallPlan)), name)
	}
}

func TestBadFeedsNameFileLineAndCause(t *testing.T) {
	const dates, frequencies = "service_id,date,exception_type\n", "trip_id,start_time,end_time,headway_secs\n"
	f := feedtest.SmallFeed
	for want, feed := range map[string]feedtest.Files{
		`agency.txt, line 2: agency_timezone: "Beijing" is not a time zone`:       f.Replacing("agency.txt", "Asia/Shanghai", "Beijing"),
		"stops.txt, line 1: the header lacks the column stop_id":                  f.Replacing("stops.txt", "stop_id", "id"),
		`stops.txt, line 3: stop_id "A" is used twice`:                            f.Replacing("stops.txt", "B,BBB", "A,BBB"),
		"stops.txt, line 3: stop_name is not UTF-8":                               f.Replacing("stops.txt", "长沙", "\xb3\xa4\xc9\xb3"),
		"stops.txt, line 4: the row has 6 values and the header has 5":            f.Replacing("stops.txt", "Zürich Hbf", "Zürich, Hbf"),
		`stops.txt, line 4: extraneous or missing "`:                              f.Replacing("stops.txt", "Zürich", `"Zürich`),
		"stops.txt, line 6: the line has no ','":                                  f.With("stops.txt", f["stops.txt"]+"End of export\n"),
		"a row is longer than 1 MiB":                                              f.With("stops.txt", f["stops.txt"]+`"`+strings.Repeat("x", 2<<20)),
		"calendar.txt, line 2: start_date: the date \"1/2/2027\" could have":      f.Replacing("calendar.txt", "20270101", "1/2/2027"),
		`calendar_dates.txt, line 2: no trip uses service_id "Daily"`:             f.With("calendar_dates.txt", dates+"Daily,20270110,2\n"),
		"calendar_dates.txt, line 3: 2027-01-10 is both added":                    f.With("calendar_dates.txt", dates+"daily,20270110,2\ndaily,20270110,1\n"),
		`trips.txt, line 2: service_id "weekly" is not in calendar.txt`:           f.Replacing("trips.txt", "daily,G1", "weekly,G1"),
		`trips.txt, line 3: trip_id "G1" is used twice`:                           f.Replacing("trips.txt", "daily,K2", "daily,G1"),
		`stop_times.txt, line 4: stop_id "Z" is not in stops.txt`:                 f.Replacing("stop_times.txt", "C,3", "Z,3"),
		`stop_times.txt, line 7: trip "K2" goes back in time, to 01:00:00`:        f.Replacing("stop_times.txt", "25:00:00", "01:00:00"),
		`stop_times.txt, line 4: trip "G1" already has stop_sequence 2 on line 3`: f.Replacing("stop_times.txt", "C,3", "C,2"),
		`stop_times.txt, line 3: arrival_time is "9:00 PM"`:                       f.Replacing("stop_times.txt", "09:00:00", "9:00 PM"),
		"stop_times.txt, line 5: the first and last stops":                        f.Replacing("stop_times.txt", "11:00:00", ""),
		`stop_times.txt, line 257: trip "G1" has more than 255 stops`:             f.With("stop_times.txt", feedtest.StopTimesHeader+strings.Repeat("G1,8:00,8:00,A,1\n", 256)),
		"stop_times.txt: no trip has two stops":                                   f.With("stop_times.txt", feedtest.StopTimesHeader),
		`frequencies.txt, line 3: there is already a trip "G1@07:00:00"`:          f.With("frequencies.txt", frequencies+"G1,6:00,8:00,3600\nG1,7:00,9:00,3600\n"),
		"frequencies.txt, line 2: headway_secs should be above 0":                 f.With("frequencies.txt", frequencies+"G1,6:00,8:00,0\n"),
		"agency.txt: the feed lacks this file":                                    {"stop_times.txt": ""},
		"there are several feeds here (a, b)":                                     {"a/stop_times.txt": "", "b/stop_times.txt": ""},
	} {
		read, err := gtfs.ReadFS(feed.FS(), nil)
		if err == nil {
			err = timetable.JoinFaults(read.Skips)
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestZipIsReadWithProgressUnlessItIsTooLarge(t *testing.T) {
	write := func(declared uint64) string {
		file, err := os.Create(filepath.Join(t.TempDir(), "feed.zip"))
		require.NoError(t, err)
		archive := zip.NewWriter(file)
		require.NoError(t, archive.AddFS(feedtest.SmallFeed.FS()))
		_, err = archive.CreateRaw(&zip.FileHeader{Name: "frequencies.txt", UncompressedSize64: declared})
		require.NoError(t, err)
		require.NoError(t, archive.Close())
		require.NoError(t, file.Close())
		return file.Name()
	}
	var done, total int64
	_, err := gtfs.Read(write(0), func(d, all int64) { done, total = d, all })
	require.NoError(t, err)
	assert.Positive(t, done)
	assert.Equal(t, total, done)

	_, err = gtfs.Read(write(1<<40), nil)
	assert.ErrorContains(t, err, "at most 2 GiB unpacked")
}

func TestCalendarsAndExceptions(t *testing.T) {
	tt := feedtest.SmallFeed.
		With("calendar.txt", feedtest.CalendarHeader+"daily,0,0,0,0,0,1,1,20270101,20270110\n").
		With("calendar_dates.txt", "service_id,date,exception_type\ndaily,20270103,2\ndaily,20270105,1\ndaily,20270109,1\nextra,20270120,1\n").
		With("trips.txt", feedtest.SmallFeed["trips.txt"]+"r,extra,G1,G1\n").Build(t, feedtest.SmallPlan)
	var days []string
	for run, trip := range tt.Runs(feedtest.Day(t, "2026-12-01"), feedtest.Day(t, "2027-02-01")) {
		if trip.ID == "G1" {
			days = append(days, run.Date().String()[5:])
		}
	}
	assert.Equal(t, []string{"01-02", "01-05", "01-09", "01-10", "01-20"}, days)
}

func TestBlankTimesFollowDistance(t *testing.T) {
	tt := feedtest.SmallFeed.With("stop_times.txt", feedtest.StopTimesHeader+"G1,11:00:00,,D,30\nG1,,,B,20\nG1,,08:00:00,A,10\n").Build(t, feedtest.SmallPlan)
	require.Len(t, tt.Trips, 1)
	assert.Equal(t, "09:00:00", tt.Trips[0].Calls[1].Departs.String())
	assert.Equal(t, []string{"trips skipped because they have fewer than two stops: 1 (K2)", "trips with blank times, which are estimated: 1 (G1)"}, tt.Notes())
}

func TestFrequenciesExpand(t *testing.T) {
	tt := feedtest.SmallFeed.With("frequencies.txt", "trip_id,start_time,end_time,headway_secs\nG1,6:00:00,7:00:00,1800\n").Build(t, feedtest.SmallPlan)
	assert.Equal(t, []string{"G1@06:00:00 2027-01-10 2-4 07:02+08", "G1@06:30:00 2027-01-10 2-4 07:32+08"}, feedtest.Rows(t, tt, "B", "D", "2027-01-10"))
	assert.Equal(t, "G1", tt.Trips[0].Train)
}
