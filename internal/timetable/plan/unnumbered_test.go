package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func planWith(entries string) string {
	return "trains: [{match: '*', consist: c}]\nconsists: {c: [" + entries + "]}\n"
}

func TestAnUnnumberedTicketHasNoSeatAndMayHaveNoCoach(t *testing.T) {
	tt := feedtest.SmallFeed.Build(t, planWith(`{coaches: 1, class: second, seats: 3},
		{coaches: [0, 2], class: standing, seats: 2, numbered: false}, {class: deck, seats: 1, numbered: false, label: on deck}`))
	consist := feedtest.Reloaded(t, tt).Trips[0].Consist
	assert.Equal(t, []rail.ClassSize{3, -4, -1}, consist.ClassSeats())
	for _, want := range []struct {
		class       rail.Class
		coach       int
		json, label string
	}{
		{1, 0, `"coach":0,"seat":null`, "00车 无座"},
		{1, 2, `"coach":2,"seat":null`, "02车 无座"},
		{1, plan.NoCoach, `"coach":null,"seat":null`, "standing"},
		{2, plan.NoCoach, `"coach":null,"seat":null`, "on deck"},
	} {
		seat, ok := consist.UnnumberedSeat(want.class, want.coach)
		require.True(t, ok)
		assert.Equal(t, want.class, consist.Locate(seat).Class)
		assert.Equal(t, want.json, string(consist.Locate(seat).AppendJSON(nil)))
		assert.Equal(t, want.label, consist.Label(seat))
	}
}

func TestUnnumberingAClassChangesItsConsist(t *testing.T) {
	key := func(numbered string) string {
		return feedtest.SmallFeed.Build(t, planWith("{coaches: 1, class: standing, seats: 3"+numbered+"}")).Trips[0].Consist.Key()
	}
	assert.Equal(t, key(""), key(", numbered: true"))
	assert.NotEqual(t, key(""), key(", numbered: false"))
}

func TestBadUnnumberedClassesNameTheirCause(t *testing.T) {
	const inCoach, noCoach = "{coaches: 1, class: x, seats: 9, numbered: false}", "{class: x, seats: 9, numbered: false}"
	block := func(keys string) string {
		return planWith(inCoach) + "quotas: [{match: G1, blocks: [{class: x, board_at: A, " + keys + "}]}]"
	}
	for planText, want := range map[string]string{
		planWith("{class: x, seats: 9}"):                                       "line 2: `coaches` is missing",
		planWith("{class: x, seats: 9, numbered: perhaps}"):                    "should be true or false",
		planWith("{class: x, seats: 9, numbered: false, row: AB}"):             "has no `row` or `berths`",
		planWith("{class: x, seats: 9, numbered: false, label: 'n {number}'}"): "has no {number} to print",
		planWith("{coaches: 1, class: x, seats: 1, numbered: false}"):          "needs at least 2 places",
		planWith(inCoach + ", {coaches: 2, class: x, seats: 9}"):               "both numbered and unnumbered",
		planWith(inCoach + ", " + noCoach):                                     "each of its entries needs `coaches`",
		planWith(noCoach + ", " + inCoach):                                     "each of its entries needs `coaches`",
		block("coaches: 1"):                                                    "line 3: class x is unnumbered",
		block("seats: 2, reuse: true"):                                         "line 3: class x is unnumbered",
	} {
		_, err := feedtest.SmallFeed.TryBuild(planText)
		assert.ErrorContains(t, err, want, planText)
	}
}
