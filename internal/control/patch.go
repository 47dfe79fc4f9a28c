package control

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Patch is a change to one run. Each field replaces its former value, and a nil or empty one leaves it.
// It is stored as JSON.
type Patch struct {
	Status       Status     `json:"status,omitzero"`
	Delays       *[]Delay   `json:"delays,omitzero"`
	SkippedStops *[]int     `json:"skipped_stops,omitzero"`
	Closed       *[]Closure `json:"closed,omitzero"`
	// Consist is a name from the plan. The empty name goes back to the planned consist.
	Consist *string `json:"consist,omitzero"`
}

// Status says whether a run goes.
type Status string

// The values of seatgrid.runs.status.
const (
	Open      Status = "open"
	Cancelled Status = "cancelled"
)

// Delay holds from its stop until that of the next one.
type Delay struct {
	Stop    int `json:"stop"`
	Minutes int `json:"minutes"`
}

// Closure takes a coach off sale, or only one of its classes, or one seat.
type Closure struct {
	Class string `json:"class,omitzero"`
	Coach int    `json:"coach"`
	Seat  *int   `json:"seat,omitzero"`
}

// InvalidError says what is wrong with a request. Nothing has been changed.
type InvalidError struct{ Detail string }

func (e *InvalidError) Error() string { return e.Detail }

func invalidf(format string, arguments ...any) error {
	return &InvalidError{Detail: fmt.Sprintf(format, arguments...)}
}

// tidy refuses a patch that does not fit a run's stops and seats. It sorts the lists, and spells names as
// the plan does.
func (p *Patch) tidy(stops int, consist *timetable.Consist) error {
	if *p == (Patch{}) {
		return invalidf("give at least one of status, delays, skipped_stops, closed and consist")
	}
	p.Status = Status(strings.ToLower(strings.TrimSpace(string(p.Status))))
	if p.Status != "" && p.Status != Open && p.Status != Cancelled {
		return invalidf(`status takes "open" or "cancelled"`)
	}
	if p.Delays != nil {
		if err := tidyDelays(*p.Delays, stops); err != nil {
			return err
		}
	}
	if p.SkippedStops != nil {
		for i, stop := range *p.SkippedStops {
			if stop < 1 || stop > stops {
				return invalidf("skipped_stops[%d]: this run's stops count from 1 to %d", i, stops)
			}
		}
		slices.Sort(*p.SkippedStops)
		*p.SkippedStops = slices.Compact(*p.SkippedStops)
	}
	if p.Closed != nil {
		for i := range *p.Closed {
			if err := (*p.Closed)[i].tidy(consist); err != nil {
				return invalidf("closed[%d]: %v", i, err)
			}
		}
	}
	return nil
}

func tidyDelays(delays []Delay, stops int) error {
	const maxMinutes = int(rail.MaxDelay / 60)
	given := map[int]bool{}
	for i, delay := range delays {
		switch {
		case delay.Stop < 1 || delay.Stop > stops:
			return invalidf("delays[%d].stop: this run's stops count from 1 to %d", i, stops)
		case delay.Minutes < 0 || delay.Minutes > maxMinutes:
			return invalidf("delays[%d].minutes takes from 0 up to the limit of %d", i, maxMinutes)
		case given[delay.Stop]:
			return invalidf("delays[%d]: stop %d is given twice", i, delay.Stop)
		}
		given[delay.Stop] = true
	}
	slices.SortFunc(delays, func(a, b Delay) int { return cmp.Compare(a.Stop, b.Stop) })
	return nil
}

func (c *Closure) tidy(consist *timetable.Consist) error {
	var classes []string
	seats := 0
	for _, coach := range consist.Coaches {
		name := consist.Classes[coach.Class].Name
		if coach.Number != c.Coach || c.Class != "" && !strings.EqualFold(name, strings.TrimSpace(c.Class)) {
			continue
		}
		classes = append(classes, name)
		if !consist.Classes[coach.Class].Unnumbered {
			seats = coach.Seats
		}
	}
	switch {
	case len(classes) == 0 && c.Class == "":
		return fmt.Errorf("this run has no coach %d", c.Coach)
	case len(classes) == 0:
		return fmt.Errorf("this run has no class %.40q in coach %d", c.Class, c.Coach)
	case c.Seat != nil && len(classes) > 1:
		return fmt.Errorf("give the seat's class, because coach %d has %s", c.Coach, strings.Join(classes, " and "))
	case c.Seat != nil && (*c.Seat < 1 || *c.Seat > seats):
		return fmt.Errorf("coach %d has %d numbered %s seats, and no seat %d", c.Coach, seats, classes[0], *c.Seat)
	}
	if c.Class != "" || c.Seat != nil {
		c.Class = classes[0]
	}
	return nil
}

// Author says who acts, and why.
type Author struct {
	// Key is the name of the caller's API key, and Person who used it, if the caller says.
	Key, Person string
	Reason      string
}

// maxAuthorText is in characters, for the person and for the reason.
const maxAuthorText = 500

// Check refuses text that the log cannot hold.
func (a *Author) Check() error {
	isUnprintable := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	for _, text := range []string{a.Person, a.Reason} {
		if utf8.RuneCountInString(text) > maxAuthorText || strings.ContainsFunc(text, isUnprintable) {
			return invalidf("by and reason each take printable text, up to the limit of %d characters", maxAuthorText)
		}
	}
	return nil
}

func (a *Author) name() string {
	if person := strings.TrimSpace(a.Person); person != "" {
		return a.Key + " (" + person + ")"
	}
	return a.Key
}
