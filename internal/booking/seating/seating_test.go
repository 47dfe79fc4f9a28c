package seating_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

func TestChoose(t *testing.T) {
	const seated, sleeper = 0, 1
	consist := &timetable.Consist{
		Classes: []plan.ClassSeats{{Name: "second", Seats: 20}, {Name: "sleeper", First: 20, Seats: 6}},
		Coaches: []plan.Coach{
			{Number: 1, Seats: 10, Row: "ABC DF", Label: "{coach}/{row}{letter}"},
			{Number: 2, First: 10, Seats: 10, Row: "ABC DF", Label: "{coach}/{row}{letter}"},
			{Number: 3, Class: sleeper, First: 20, Seats: 6, Label: "{row}{berth}", Berths: []plan.Berth{
				{Level: "lower", Name: "L"}, {Level: "middle", Name: "M"}, {Level: "upper", Name: "U"},
			}},
		},
	}
	type sold map[rail.Seat][2]rail.Stop
	whole := func(seats ...rail.Seat) sold {
		s := sold{}
		for _, seat := range seats {
			s[seat] = [2]rail.Stop{1, 5}
		}
		return s
	}
	for name, c := range map[string]struct {
		sold   sold
		class  rail.Class
		wishes []orderdb.Wish
		kept   []timetable.Block
		want   string
	}{
		"a short ride fills the tightest gap":  {sold: sold{3: {1, 2}, 7: {3, 5}}, wishes: []orderdb.Wish{""}, want: "1/2C"},
		"a wish outweighs the fit":             {sold: sold{7: {3, 5}}, wishes: []orderdb.Wish{"window"}, want: "1/1A"},
		"the fit chooses among wished seats":   {sold: sold{7: {3, 5}, 9: {4, 5}}, wishes: []orderdb.Wish{"window"}, want: "1/2F"},
		"a kept seat goes before an open one":  {sold: sold{7: {3, 5}}, wishes: []orderdb.Wish{""}, kept: []timetable.Block{{First: 10, End: 20}}, want: "2/1A"},
		"a pair does not part for a tight fit": {sold: sold{0: {1, 2}, 1: {1, 5}, 2: {1, 2}}, wishes: make([]orderdb.Wish, 2), want: "1/1D 1/1F"},
		"nor sit across the aisle":             {sold: whole(0, 1), wishes: make([]orderdb.Wish, 2), want: "1/1D 1/1F"},
		"unless both wish for it":              {wishes: []orderdb.Wish{"aisle", "aisle"}, want: "1/1C 1/1D"},
		"a party takes a row":                  {sold: whole(0, 1, 2, 5, 6, 7), wishes: make([]orderdb.Wish, 3), want: "2/1A 2/1B 2/1C"},
		"or else a coach":                      {sold: whole(0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 15, 16, 17), wishes: make([]orderdb.Wish, 3), want: "2/1D 2/1F 2/2D"},
		"or else what there is":                {sold: whole(0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 18), wishes: make([]orderdb.Wish, 3), want: "1/2D 1/2F 2/2F"},
		"nine take two rows":                   {sold: whole(0, 1), wishes: make([]orderdb.Wish, 9), want: "2/1A 2/1B 2/1C 2/1D 2/1F 2/2A 2/2B 2/2C 2/2D"},
		"each wish goes to the one who has it": {wishes: []orderdb.Wish{"window", "aisle"}, want: "1/1F 1/1D"},
		"berths":                               {class: sleeper, sold: whole(20), wishes: []orderdb.Wish{"middle", "lower"}, want: "2M 2L"},
		"a wish that cannot be met is ignored": {class: seated, wishes: []orderdb.Wish{"lower"}, want: "1/1A"},
	} {
		seats := compute.NewSeats(rail.Run{Stops: 5, ClassSeats: consist.ClassSeats()})
		for seat, ride := range c.sold {
			seats.Take(seat, ride[0], ride[1])
		}
		party := seating.Party{Size: len(c.wishes), Wishes: c.wishes, From: 2, To: 3, Kept: c.kept}
		var labels []string
		for _, seat := range seating.NewLayout(consist).Choose(&seats, seats.OnSale(nil, c.class, 2, 3, nil), party) {
			labels = append(labels, consist.Label(seat))
		}
		assert.Equal(t, c.want, strings.Join(labels, " "), name)
	}
}
