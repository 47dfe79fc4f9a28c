package place

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/plan"
)

// seat is one of a consist's seats.
type seat struct {
	index rail.Seat
	class rail.Class
	coach int
}

// findSeat returns the seat that a row names, or a cause.
func (p *Placer) findSeat(r row, trip *timetable.Trip) (found seat, cause string) {
	consist := trip.Consist
	class, known := consist.Class(string(r.text(Class)))
	if !known {
		return seat{}, fmt.Sprintf("%s is not on train %s, which has %s", r.describe(Class), trip.Train, classNames(consist))
	}
	coach, hasCoach := r.coach()
	if consist.Classes[class].Unnumbered {
		// The capacity is the whole class's, so a coach that the plan does not know is no reason to leave a place uncounted.
		index, inCoach := consist.UnnumberedSeat(class, coach)
		if !hasCoach || !inCoach {
			index, _ = consist.UnnumberedSeat(class, plan.NoCoach)
		}
		return seat{index: index, class: class}, ""
	}
	if !r.has(Seat) {
		return seat{}, fmt.Sprintf("seat is empty, but the plan numbers the seats of class %s", consist.Classes[class].Name)
	}
	if r.has(Coach) && !hasCoach {
		return seat{}, r.describe(Coach) + " is not a coach's number"
	}
	if number, isNumber := r.number(Seat); isNumber && hasCoach {
		if index, exists := consist.Seat(class, coach, number); exists {
			return seat{index, class, coach}, ""
		}
	}
	matches := 0
	for _, candidate := range p.labelsOf(consist).find(r.text(Seat)) {
		if candidate.class == class && (!hasCoach || candidate.coach == coach) {
			found = candidate
			matches++
		}
	}
	if matches == 1 {
		return found, ""
	}
	fault := "names no seat"
	if matches > 1 {
		fault = "names several seats"
	}
	return seat{}, fmt.Sprintf("%s, %s %s in class %s of train %s",
		r.describe(Coach), r.describe(Seat), fault, consist.Classes[class].Name, trip.Train)
}

// coach reads a coach's number, which may be printed as 05车.
func (r row) coach() (int, bool) {
	if number, isNumber := r.number(Coach); isNumber || !r.has(Coach) {
		return number, isNumber
	}
	number, err := strconv.Atoi(plainLabel(string(r[Coach])))
	return number, err == nil
}

func classNames(consist *timetable.Consist) string {
	var names []string
	for _, class := range consist.Classes {
		names = append(names, class.Name)
	}
	return strings.Join(names, ", ")
}
