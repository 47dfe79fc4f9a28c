package timetable

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
)

func TestBadPlansNameLineAndCause(t *testing.T) {
	swap := func(old, text string) string { return strings.Replace(smallPlan, old, text, 1) }
	block := func(text string) string { return smallPlan + "quotas:\n  - match: G1\n    blocks:\n      - " + text }
	for want, plan := range map[string]string{
		`plan.yaml, line 3: unknown key "seat"; the keys here are coaches, class, seats`: swap("seats: 8", "seat: 8"),
		`line 7: unknown key "citys"`:                      smallPlan + "citys: {}",
		"line 3: `seats` is missing":                       swap("seats: 8, ", ""),
		`line 3: "8.5" should be a whole number`:           swap("seats: 8", "seats: 8.5"),
		"line 4: a consist may have at most 32767 seats":   swap("seats: 60", "seats: 9000"),
		"line 4: coach 1 already has seats of class First": swap("[2-5], class: second", "[1], class: First"),
		`line 6: there is no consist "dmu"`:                swap("consist: emu", "consist: dmu"),
		"line 6: there is no source 3":                     swap("consist: emu", "consist: emu, source: 3"),
		`line 6: "[G" is not a glob`:                       swap(`"*"`, `"[G"`),
		`no rule under "trains" matches train "K2/K3"`:     swap(`"*"`, `"G*"`),
		"with globs in quotes":                             swap(`"*"`, `*`),
		`line 7: "trains" is already given on line 5`:      smallPlan + "trains: []",
		"a second document starts on line 7":               smallPlan + "---\ncities: {}",
		"the plan is empty":                                "# nothing\n",
		`line 8: no station or city is called "Z"`:         smallPlan + "cities:\n  X: [A, Z]",
		"line 9: AAA is already in the city X":             smallPlan + "cities:\n  X: [A]\n  Y: [AAA]",
		`line 7: no consist has the class "third"`:         smallPlan + "fares: [{match: G1, per_km: {third: 1}}]",
		`line 7: "1.005" should be a number`:               smallPlan + "fares: [{match: G1, base: {first: 1.005}}]",
		"line 7: a label's fields are":                     smallPlan + `labels: {seat: "{car}"}`,
		"line 10: a block needs either":                    block("{class: second, board_at: A}"),
		"line 10: a block needs `board_at` or `as_far_as`": block("{class: second, seats: 5}"),
		`line 10: no station or city is called "Q"`:        block("{class: second, seats: 5, board_at: [A, Q]}"),
		"line 10: none of the rule's trains (G1) has":      block("{class: second, seats: 241, board_at: A}"),
		"line 11: this block shares a coach":               block("{class: second, coaches: 2-3, board_at: A}\n      - {class: second, coaches: 3, board_at: B}"),
		"values once its aliases are filled in":            "&a {<<: *a}",
	} {
		_, err := smallFeed.tryBuild(plan)
		assert.ErrorContains(t, err, want)
	}
}

func TestFirstMatchingRuleWins(t *testing.T) {
	tt := smallFeed.build(t, `
consists:
  a: [&coach {coaches: 1, class: x, seats: 1}]
  b: [{<<: *coach, seats: 2}]
trains:
  - {match: "k*3", consist: a, source: 2}
  - {match: [K2/K3, G1], consist: b, source: 1}
  - {match: "*", consist: a}
`)
	assert.Equal(t, [][]uint16{{2}, {1}}, [][]uint16{tt.Trips[0].Consist.ClassSeats(), tt.Trips[1].Consist.ClassSeats()})
	assert.Equal(t, []rail.Source{0, 1}, []rail.Source{tt.Trips[0].Source, tt.Trips[1].Source})
	assert.Equal(t, []string{"rules of the plan that no train reaches: 1 (line 8)"}, tt.Notes())
	assert.Contains(t, smallFeed.build(t, "cities: {X: A}").Notes()[0], "built-in consist")
}

func TestSeatsAreLocatedAndLabelled(t *testing.T) {
	const plan = `
labels: {upper: " up"}
consists:
  mixed:
    - {coaches: [6, 5], class: second, seats: 60, row: "ABC DF"}
    - {coaches: [7], class: hard_sleeper, seats: 6}
    - {coaches: [5], class: first, seats: 3, row: "AC F"}
    - {coaches: [5], class: standing, seats: 2}
    - {coaches: [8], class: second, seats: 9, label: "car {coach}, seat {number}"}
trains: [{match: "*", consist: mixed}]
`
	c := smallFeed.build(t, plan).Trips[0].Consist
	assert.Equal(t, []uint16{129, 6, 3, 2}, c.ClassSeats())
	for seat, want := range map[rail.Seat]string{
		0: "05车 01A", 59: "05车 12F", 60: "06车 01A", 128: "car 8, seat 9", 130: "07车 01号中铺", 134: "07车 02号up", 137: "05车 13F", 139: "05车 无座",
	} {
		assert.Equal(t, want, c.Label(seat))
	}
	assert.Equal(t, SeatPlace{Coach: 5, Number: 4, Row: 1, Letter: "D", Aisle: true}, c.Locate(3))
	assert.Equal(t, SeatPlace{Coach: 6, Number: 7, Row: 2, Letter: "B"}, c.Locate(66))
	assert.Equal(t, SeatPlace{Class: 1, Coach: 7, Number: 4, Row: 2, Berth: "lower"}, c.Locate(132))
	assert.Equal(t, SeatPlace{Class: 2, Coach: 5, Number: 3, Row: 13, Letter: "F", Window: true, Aisle: true}, c.Locate(137))
	for s := range rail.Seat(140) {
		at := c.Locate(s)
		back, _ := c.Seat(at.Class, at.Coach, at.Number)
		require.Equal(t, s, back)
	}

	key := func(pairs ...string) string {
		return smallFeed.build(t, strings.NewReplacer(pairs...).Replace(plan)).Trips[0].Consist.Key()
	}
	assert.Equal(t, c.Key(), key("mixed", "other", "ABC DF", "AB CD", "[6, 5]", "[5, 6]"))
	assert.NotEqual(t, c.Key(), key("seats: 9", "seats: 10"))
	assert.NotEqual(t, c.Key(), key("[8]", "[9]"))
	assert.NotEqual(t, c.Key(), key("first", "premier"))
}

func TestFares(t *testing.T) {
	const plan = smallPlan + `currency: cny
cities: {North: [C, D]}
fares:
  - match: "G*"
    per_km: {second: 0.5}
    base: {second: 2}
    minimum: {second: 60}
    round_to: 0.5
    table:
      - {from: North, to: A, prices: {First: 300}}
      - {from: A, to: D, prices: {first: 333.3}}
`
	tt := smallFeed.build(t, plan)
	fare := func(trip int, c rail.Class, from, to rail.Stop) string {
		if price, ok := tt.Fare(&tt.Trips[trip], c, from, to); ok {
			return price.String()
		}
		return "none"
	}
	assert.Equal(t, "CNY", tt.Currency)
	assert.Equal(t, "169.00", fare(0, 1, 1, 4), "333.6 km")
	assert.Equal(t, "60.00", fare(0, 1, 1, 2), "the minimum")
	assert.Equal(t, "333.30", fare(0, 0, 1, 4), "stations before cities")
	assert.Equal(t, "300.00", fare(0, 0, 1, 3), "either direction")
	assert.Equal(t, "none", fare(0, 0, 1, 2))
	assert.Equal(t, "none", fare(1, 1, 1, 2))

	tt = smallFeed.with("stop_times.txt", "trip_id,arrival_time,departure_time,stop_id,stop_sequence,shape_dist_traveled\n"+
		"G1,8:00,8:00,A,1,0\nG1,9:00,9:00,B,2,400\n").build(t, plan+"distance_unit: km")
	assert.Equal(t, "202.00", fare(0, 1, 1, 2))

	text, err := json.Marshal([]rail.Money{55300, -5})
	require.NoError(t, err)
	assert.Equal(t, "[553.00,-0.05]", string(text))
	var back []rail.Money
	require.NoError(t, json.Unmarshal(text, &back))
	assert.Equal(t, []rail.Money{55300, -5}, back)
}

func TestSale(t *testing.T) {
	// Second class is seats 8 to 248, in coaches of 60.
	tt := smallFeed.build(t, smallPlan+`quotas:
  - match: "G*"
    on_sale: {days_before: 5, at: "08:30"}
    blocks:
      - {class: second, seats: 70, as_far_as: terminus, reuse: true}
      - {class: second, coaches: [4], board_at: [长沙], release_hours: 1.5}
      - {class: first, seats: 8, board_at: origin, as_far_as: C}
`)
	trip, date := &tt.Trips[0], day(t, "2027-01-10")
	withheld := func(from, to rail.Stop, now string) []Block {
		blocks, open := tt.Sale(nil, trip, date, from, to, instant(t, "2027-01-"+now+"+08:00"))
		require.True(t, open)
		return blocks
	}
	opens, _ := tt.SaleOpens(trip, date)
	assert.Equal(t, instant(t, "2027-01-05T08:30:00+08:00"), opens)
	_, open := tt.Sale(nil, trip, date, 1, 4, opens-1)
	assert.False(t, open)

	first, coach, low, high := Block{0, 8, false}, Block{128, 188, false}, Block{118, 128, true}, Block{188, 248, true}
	assert.Equal(t, []Block{first, low, coach, high}, withheld(1, 2, "05T08:30:00"))
	assert.Equal(t, []Block{low, coach, high}, withheld(1, 3, "06T00:00:00"))
	assert.Equal(t, []Block{first}, withheld(2, 4, "06T00:00:00"))
	assert.Equal(t, []Block{coach}, withheld(1, 4, "10T06:29:59"))
	assert.Empty(t, withheld(1, 4, "10T06:30:00"))

	assert.True(t, trip.Rationed())
	assert.False(t, tt.Trips[1].Rationed())
	blocks := make([]Block, 0, 4)
	assert.Zero(t, testing.AllocsPerRun(10, func() { tt.Sale(blocks, trip, date, 1, 2, opens) }))
}
