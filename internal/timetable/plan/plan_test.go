package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestBadPlansNameLineAndCause(t *testing.T) {
	swap := func(old, text string) string { return strings.Replace(feedtest.SmallPlan, old, text, 1) }
	block := func(text string) string {
		return feedtest.SmallPlan + "quotas:\n  - match: G1\n    blocks:\n      - " + text
	}
	for want, planText := range map[string]string{
		`plan.yaml, line 3: unknown key "seat"; the keys here are coaches, class, seats`: swap("seats: 8", "seat: 8"),
		`line 7: unknown key "citys"`:                      feedtest.SmallPlan + "citys: {}",
		"line 3: `seats` is missing":                       swap("seats: 8, ", ""),
		`line 3: "8.5" should be a whole number`:           swap("seats: 8", "seats: 8.5"),
		"line 4: a consist may have at most 32767 seats":   swap("seats: 60", "seats: 9000"),
		"line 4: coach 1 already has seats of class First": swap("[2-5], class: second", "[1], class: First"),
		`line 6: there is no consist "dmu"`:                swap("consist: emu", "consist: dmu"),
		"line 6: there is no source 3":                     swap("consist: emu", "consist: emu, source: 3"),
		`line 6: "[G" is not a glob`:                       swap(`"*"`, `"[G"`),
		`no rule under "trains" matches train "K2/K3"`:     swap(`"*"`, `"G*"`),
		"with globs in quotes":                             swap(`"*"`, `*`),
		`line 7: "trains" is already given on line 5`:      feedtest.SmallPlan + "trains: []",
		"a second document starts on line 7":               feedtest.SmallPlan + "---\ncities: {}",
		"the plan is empty":                                "# nothing\n",
		`line 8: no station or city is called "Z"`:         feedtest.SmallPlan + "cities:\n  X: [A, Z]",
		"line 9: AAA is already in the city X":             feedtest.SmallPlan + "cities:\n  X: [A]\n  Y: [AAA]",
		`line 7: no consist has the class "third"`:         feedtest.SmallPlan + "fares: [{match: G1, per_km: {third: 1}}]",
		`line 7: "1.005" should be a number`:               feedtest.SmallPlan + "fares: [{match: G1, base: {first: 1.005}}]",
		"line 7: a label's fields are":                     feedtest.SmallPlan + `labels: {seat: "{car}"}`,
		"line 10: a block needs either":                    block("{class: second, board_at: A}"),
		"line 10: a block needs `board_at` or `as_far_as`": block("{class: second, seats: 5}"),
		`line 10: no station or city is called "Q"`:        block("{class: second, seats: 5, board_at: [A, Q]}"),
		"line 10: none of the rule's trains (G1) has":      block("{class: second, seats: 241, board_at: A}"),
		"line 11: this block shares a coach":               block("{class: second, coaches: 2-3, board_at: A}\n      - {class: second, coaches: 3, board_at: B}"),
		"values once its aliases are filled in":            "&a {<<: *a}",
	} {
		_, err := feedtest.SmallFeed.TryBuild(planText)
		assert.ErrorContains(t, err, want)
	}
}

func TestFirstMatchingRuleWins(t *testing.T) {
	tt := feedtest.SmallFeed.Build(t, `
consists:
  a: [&coach {coaches: 1, class: x, seats: 1}]
  b: [{<<: *coach, seats: 2}]
trains:
  - {match: "k*3", consist: a, source: 2}
  - {match: [K2/K3, G1], consist: b, source: 1}
  - {match: "*", consist: a}
`)
	assert.Equal(t, [][]rail.ClassSize{{2}, {1}}, [][]rail.ClassSize{tt.Trips[0].Consist.ClassSeats(), tt.Trips[1].Consist.ClassSeats()})
	assert.Equal(t, []rail.Source{0, 1}, []rail.Source{tt.Trips[0].Source, tt.Trips[1].Source})
	assert.Equal(t, []string{"rules of the plan that no train reaches: 1 (line 8)"}, tt.Notes())
	assert.Contains(t, feedtest.SmallFeed.Build(t, "cities: {X: A}").Notes()[0], "built-in consist")
}

func TestSeatsAreLocatedAndLabelled(t *testing.T) {
	const planText = `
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
	c := feedtest.SmallFeed.Build(t, planText).Trips[0].Consist
	assert.Equal(t, []rail.ClassSize{129, 6, 3, 2}, c.ClassSeats())
	for seat, want := range map[rail.Seat]string{
		0: "05车 01A", 59: "05车 12F", 60: "06车 01A", 128: "car 8, seat 9", 130: "07车 01号中铺", 134: "07车 02号up", 137: "05车 13F", 139: "05车 无座",
	} {
		assert.Equal(t, want, c.Label(seat))
	}
	assert.Equal(t, plan.SeatPlace{Coach: 5, Number: 4, Row: 1, Letter: "D", Aisle: true}, c.Locate(3))
	assert.Equal(t, plan.SeatPlace{Coach: 6, Number: 7, Row: 2, Letter: "B"}, c.Locate(66))
	assert.Equal(t, plan.SeatPlace{Class: 1, Coach: 7, Number: 4, Row: 2, Berth: "lower"}, c.Locate(132))
	assert.Equal(t, plan.SeatPlace{Class: 2, Coach: 5, Number: 3, Row: 13, Letter: "F", Window: true, Aisle: true}, c.Locate(137))
	for s := range rail.Seat(140) {
		at := c.Locate(s)
		back, _ := c.Seat(at.Class, at.Coach, at.Number)
		require.Equal(t, s, back)
	}

	key := func(pairs ...string) string {
		return feedtest.SmallFeed.Build(t, strings.NewReplacer(pairs...).Replace(planText)).Trips[0].Consist.Key()
	}
	assert.Equal(t, c.Key(), key("mixed", "other", "ABC DF", "AB CD", "[6, 5]", "[5, 6]"))
	assert.NotEqual(t, c.Key(), key("seats: 9", "seats: 10"))
	assert.NotEqual(t, c.Key(), key("[8]", "[9]"))
	assert.NotEqual(t, c.Key(), key("first", "premier"))
}
