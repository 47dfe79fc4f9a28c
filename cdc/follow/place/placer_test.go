package place

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
)

const testPlan = `consists:
  mixed:
    - {coaches: [4-5], class: second, seats: 60, row: "ABC DF"}
    - {coaches: [7], class: hard_sleeper, seats: 66}
    - {coaches: [8], class: hard_seat, seats: 100}
    - {class: standing, seats: 80, numbered: false}
trains:
  - {match: "*", consist: mixed}
`

// testFeed has a day train G1, a night train K551/K554, a train Y1 that calls twice at A and at B, and two trips called S1.
// P has two platforms, and C2 is a namesake of C.
var testFeed = feedtest.SmallFeed.
	With("stops.txt", "stop_id,stop_code,stop_name,location_type,parent_station\n"+
		"A,AAA,北京南,,\nB,BBB,长沙,,\nC,CCC,Zürich Hbf,,\nC2,,Zürich Hbf,,\nP,,Central,1,\nP1,,Platform 1,,P\nP2,,Platform 2,,P\n").
	With("trips.txt", "route_id,service_id,trip_id,trip_short_name\n"+
		"r,daily,g,G1\nr,daily,k,K551/K554\nr,daily,y,Y1\nr,daily,early,S1\nr,daily,late,S1\nr,daily,z,Z9\n").
	With("stop_times.txt", feedtest.StopTimesHeader+
		"g,08:00:00,08:00:00,A,1\ng,09:00:00,09:02:00,B,2\ng,10:00:00,10:10:00,C,3\ng,11:00:00,11:00:00,P1,4\n"+
		"k,22:00:00,22:00:00,C2,1\nk,23:55:00,24:10:00,B,2\nk,30:00:00,30:00:00,A,3\n"+
		"y,08:00:00,08:00:00,A,1\ny,09:00:00,09:00:00,B,2\ny,10:00:00,10:00:00,A,3\ny,11:00:00,11:00:00,C,4\ny,12:00:00,12:00:00,B,5\n"+
		"early,08:00:00,08:00:00,A,1\nearly,09:00:00,09:00:00,B,2\nlate,18:00:00,18:00:00,A,1\nlate,19:00:00,19:00:00,B,2\nlate,20:00:00,20:00:00,P2,3\n"+
		"z,08:00:00,08:00:00,A,1\nz,09:00:00,09:00:00,B,2\n")

func testPlacer(t testing.TB) *Placer {
	tt := testFeed.Build(t, testPlan)
	window := Window{
		First: feedtest.Day(t, "2027-01-10"), Last: feedtest.Day(t, "2027-01-12"),
		Kept: map[rail.RunID]bool{feedtest.RunOf(t, tt, "g", "2027-01-05"): true},
	}
	return New(Config{Timetable: tt, Window: window, Sells: func(train string) bool { return train != "Z9" }, Key: rail.DocumentKey{1}})
}

// rowWith returns a good row with some changes, such as "seat=12F|coach". A name alone is null.
func rowWith(changes string) [][]byte {
	const good = "ticket=1|train=G1|date=2027-01-11|from=A|to=B|class=second|coach=5|seat=1|status=paid|id_number=11010519491231002X|name=张伟"
	values := make([][]byte, Columns)
	for change := range strings.SplitSeq(strings.TrimSuffix(good+"|"+changes, "|"), "|") {
		name, value, given := strings.Cut(change, "=")
		column := slices.Index(columnNames[:], name)
		values[column] = nil
		if given {
			values[column] = []byte(value)
		}
	}
	return values
}

func TestRowsArePlacedOnTheirRide(t *testing.T) {
	p := testPlacer(t)
	for changes, want := range map[string]string{
		"": "g 2027-01-11 1-2",
		"trip_id=k|service_date=2027-01-10|from_stop=2.0|to_stop=3": "k 2027-01-10 2-3",
		"train=ｇ１ |from=aaa|to=ZURICH HBF":                          "g 2027-01-11 1-3",
		"from=北京南站|to=Central":                                      "g 2027-01-11 1-4",
		"to=P2":                                                     "g 2027-01-11 1-4",
		"date=20270111":                                             "g 2027-01-11 1-2",
		"date=2027-01-11 08:00:00.5":                                "g 2027-01-11 1-2",
		"date=2027-01-10 16:00:00+00":                               "g 2027-01-11 1-2",
		"date=2027-01-05":                                           "g 2027-01-05 1-2",
		"train=K551|from=Zürich Hbf|to=长沙":                          "k 2027-01-11 1-2",
		"train=K554|from=B|to=A":                                    "k 2027-01-10 2-3",
		"train=K554/1|from=B|to=A|date=2027-01-10":                  "k 2027-01-09 2-3",
		"train=Y1|to=A":                                             "y 2027-01-11 1-3",
		"train=Y1|from=C|to=B":                                      "y 2027-01-11 4-5",
		"train=Y1|from=B|to=C":                                      "y 2027-01-11 2-4",
		"train=Y1|to=C|date=2027-01-11 10:00:00":                    "y 2027-01-11 3-4",
		"train=S1|to=Central":                                       "late 2027-01-11 1-3",
		"train=S1|date=2027-01-11 18:00:00+08":                      "late 2027-01-11 1-2",
	} {
		r := p.Place(rowWith(changes))
		if assert.Equal(t, Placed, r.Outcome, "%s: %s", changes, r.Cause) {
			assert.Equal(t, want, fmt.Sprintf("%s %s %d-%d", r.Trip.ID, r.Ticket.Run.Date(), r.Ticket.From, r.Ticket.To), changes)
		}
	}
}

func TestSeatsAreFoundByNumberOrLabel(t *testing.T) {
	p := testPlacer(t)
	for label, spellings := range map[string][]string{
		"05车 12F":   {"seat=60", "seat=060|coach=05", "seat=12F", "seat=１２ｆ|coach=05车", "seat=05车12F", "seat=5-12F|coach", "seat=12F号|class=SECOND "},
		"07车 12号下铺": {"class=hard_sleeper|coach=7|seat=34", "class=hard_sleeper|coach=7|seat=012号下铺", "class=hard_sleeper|coach|seat=12下"},
		"08车 017号":  {"class=hard_seat|coach=8|seat=017号", "class=hard_seat|coach|seat=17"},
	} {
		for _, changes := range spellings {
			r := p.Place(rowWith(changes))
			if assert.Equal(t, Placed, r.Outcome, "%s: %s", changes, r.Cause) {
				assert.Equal(t, label, r.Trip.Consist.Label(r.Ticket.Seat), changes)
			}
		}
	}
	for _, changes := range []string{"class=standing|coach|seat", "class=standing|coach=3|seat=无座"} {
		r := p.Place(rowWith(changes))
		require.Equal(t, Placed, r.Outcome, r.Cause)
		assert.Equal(t, "standing", r.Trip.Consist.Classes[r.Trip.Consist.Locate(r.Ticket.Seat).Class].Name)
	}
}

func TestEverySeatIsFoundByItsOwnLabel(t *testing.T) {
	p := testPlacer(t)
	consist := p.config.Timetable.Trips[0].Consist
	for index := range consist.Classes[3].First {
		class := consist.Classes[consist.Locate(index).Class].Name
		r := p.Place(rowWith("coach|class=" + class + "|seat=" + consist.Label(index)))
		require.Equal(t, Placed, r.Outcome, r.Cause)
		require.Equal(t, index, r.Ticket.Seat)
	}
}

func TestAProblemNamesItsCauseAndTheRunsThatItMayAffect(t *testing.T) {
	p := testPlacer(t)
	for _, c := range []struct {
		changes, cause string
		runs           int
	}{
		{"train=G404", `train "G404" is not in the timetable`, 0},
		{"date=11/01/2027", "is not a date", 0},
		{"from=Atlantis", `from "Atlantis" is not a stop of train G1`, 1},
		{"train=K551|from=Atlantis", "is not a stop", 2},
		{"from=B|to=A", `does not call at to "A" after from "B"`, 1},
		{"to_stop=9", `to_stop "9" is not a stop`, 1},
		{"train=Y1|to=C", "at stops 1 and 3", 1},
		{"train=S1", "the run is ambiguous", 2},
		{"train=Z9", "not among the mapping's `trains`", 1},
		{"status=lost", `status "lost"`, 1},
		{"status", "status (empty)", 1},
		{"class=first", `class "first" is not on train G1`, 1},
		{"seat=61", "names no seat", 1},
		{"seat=04车12F", "names no seat", 1},
		{"seat=12F|coach", "names several seats", 1},
		{"seat", "seat is empty", 1},
		{"seat=11010519491231002X", "seat (value withheld)", 1},
		{"seat=E1234 5678", "seat (value withheld)", 1},
		{"from=旅客 张伟", "from (value withheld)", 1},
	} {
		r := p.Place(rowWith(c.changes))
		assert.Equal(t, Problem, r.Outcome, c.changes)
		assert.Contains(t, r.Cause, c.cause, c.changes)
		assert.Len(t, r.Affects, c.runs, c.changes)
	}
}

func TestRowsThatTakeNoOpenSeatAreNoFaults(t *testing.T) {
	p := testPlacer(t)
	for changes, want := range map[string]Outcome{
		"date=2027-01-13": Waiting, "date=2027-01-13|seat=999": Waiting, "date=2030-01-01": Waiting, "date=9999-12-31": Waiting,
		"date=2027-01-09": Over, "date=2019-05-01|train=G404": Over, "date=1900-01-01": Over,
		"status=refunded|seat": Void, "status=Refunded": Placed,
	} {
		assert.Equal(t, want, p.Place(rowWith(changes)).Outcome, changes)
	}
}

func TestDocumentAndFare(t *testing.T) {
	p := testPlacer(t)
	r := p.Place(rowWith("id_number=11010519491231002x|fare_hundredths=55299.9999"))
	assert.Equal(t, p.config.Key.Hash(rail.Document{Type: rail.Resident, Number: "11010519491231002X"}), r.Ticket.Document)
	assert.Equal(t, rail.Money(55300), r.Fare)

	r = p.Place(rowWith("id_number|fare_hundredths=NaN"))
	assert.Equal(t, Placed, r.Outcome)
	assert.Zero(t, r.Ticket.Document)
	assert.False(t, r.HasFare)
}

func BenchmarkPlace(b *testing.B) {
	p := testPlacer(b)
	values := rowWith("from=北京南|to=Central|seat=12F|fare_hundredths=55300")
	b.ReportAllocs()
	for b.Loop() {
		p.Place(values)
	}
}
