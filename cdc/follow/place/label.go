package place

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// labelIndex finds a consist's seats by what is printed on a ticket.
type labelIndex struct {
	byLabel map[string][]seat // by plainLabel
	seen    memo[[]seat]
}

func (p *Placer) labelsOf(consist *timetable.Consist) *labelIndex {
	if p.labels[consist] == nil {
		p.labels[consist] = newLabelIndex(consist)
	}
	return p.labels[consist]
}

func (x *labelIndex) find(label []byte) []seat {
	seats, _ := x.seen.get(label, func(text string) ([]seat, bool) {
		seats, found := x.byLabel[plainLabel(text)]
		return seats, found
	})
	return seats
}

var coachField = regexp.MustCompile(`\{coach(:\d)?\}`)

var chineseBerths = map[string]string{"lower": "下", "middle": "中", "upper": "上"}

// newLabelIndex lists each seat under the plan's label and under the usual short forms, with and without its coach.
func newLabelIndex(consist *timetable.Consist) *labelIndex {
	coachless := *consist
	coachless.Coaches = slices.Clone(consist.Coaches)
	for i := range coachless.Coaches {
		coachless.Coaches[i].Label = coachField.ReplaceAllString(coachless.Coaches[i].Label, "")
	}
	x := &labelIndex{byLabel: map[string][]seat{}}
	for _, coach := range consist.Coaches {
		if consist.Classes[coach.Class].Unnumbered {
			continue
		}
		for index := coach.First; index < coach.First+rail.Seat(coach.Seats); index++ {
			where := consist.Locate(index)
			short := []string{coachless.Label(index), fmt.Sprint(where.Number)}
			if where.Letter != "" {
				short = append(short, fmt.Sprint(where.Row, " ", where.Letter))
			}
			if where.Berth != "" {
				// Some railways count a sleeper's berths, and others its rows. The plan's label says which.
				count := where.Row
				if strings.Contains(coach.Label, "{number") {
					count = where.Number
				}
				short = append(short, fmt.Sprint(count, " ", where.Berth), fmt.Sprint(count, " ", chineseBerths[where.Berth]))
			}
			s := seat{index, coach.Class, coach.Number}
			x.add(consist.Label(index), s)
			for _, label := range short {
				x.add(label, s)
				x.add(fmt.Sprint(coach.Number, " ", label), s)
			}
		}
	}
	return x
}

// add must be given all of one seat's labels before those of the next.
func (x *labelIndex) add(label string, s seat) {
	label = plainLabel(label)
	if seats := x.byLabel[label]; len(seats) == 0 || seats[len(seats)-1] != s {
		x.byLabel[label] = append(seats, s)
	}
}

var (
	labelPart = regexp.MustCompile(`\d+|[a-z]+|\pL`)
	// fillers are the words of a label that say nothing about which seat it is.
	fillers = []string{"车", "厢", "号", "排", "座", "铺", "車", "廂", "號", "鋪", "coach", "car", "seat", "berth"}
)

// plainLabel reduces a label to its numbers and telling words: "05车012号下铺" becomes "5 12 下".
func plainLabel(label string) string {
	var parts []string
	for _, part := range labelPart.FindAllString(input.Fold(label), -1) {
		if !slices.Contains(fillers, part) {
			parts = append(parts, cmp.Or(strings.TrimLeft(part, "0"), "0"))
		}
	}
	return strings.Join(parts, " ")
}
