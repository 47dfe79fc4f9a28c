package timetable_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
)

func TestTrainsAreFoundByTheirNumber(t *testing.T) {
	for train, texts := range map[string]map[string]bool{
		"Ex 77 MORNING STAR": {
			"Ex 77": true, "ex77": true, "EX 77 Morning Star": true, "Ex 77 (Morning Star)": true, "g1": true,
			"Ex 7": false, "Ex 777": false, "Ex": false, "Ex 77 Evening Star": false, "": false,
		},
		"101":       {"101": true, " 101 ": true, "１０１": true, "101 Coast Flyer": true, "10": false, "K101": false, "101 A": false},
		"101 A":     {"101a": true, "101 A": true, "101 B": false},
		"K551/K554": {"K551": true, "k554": true, "K551/4": true, "K554/K551": true, "K551次": true, "551": false},
		"G7复兴号":     {"G7": true, "G7次": true, "G7 复兴号": true, "G7 和谐号": false},
		"Red Line":  {"red line": true, "Red": false},
	} {
		tt := feedtest.SmallFeed.Replacing("trips.txt", "G1,G1", "G1,"+train).Build(t, feedtest.SmallPlan)
		for text, want := range texts {
			assert.Equal(t, want, tt.Trips[0].IsCalled(text), "%q for %q", text, train)
			assert.Equal(t, want, slices.Contains(tt.TripsCalled(text), 0), "%q for %q", text, train)
		}
	}
}

func TestATrainsNumberMeansTheTripsOfThatDay(t *testing.T) {
	tt := feedtest.SmallFeed.With("trips.txt", "route_id,service_id,trip_id,trip_short_name\nr,daily,G1,101\nr,sundays,K2,101 Night Owl\n").
		Replacing("calendar.txt", "daily,", "sundays,0,0,0,0,0,0,1,20270101,20271231\ndaily,").Build(t, feedtest.SmallPlan)
	for date, want := range map[string][]string{"2027-01-10": {"G1", "K2"}, "2027-01-11": {"G1"}, "2028-01-11": nil} {
		var ids []string
		for _, trip := range tt.TripsOfTrain("101", feedtest.Day(t, date)) {
			ids = append(ids, trip.ID)
		}
		assert.Equal(t, want, ids, date)
	}
}
