package timetable

import (
	"slices"
	"strings"
	"unicode"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	digits = "0123456789"
	// maxTrainNumbers bounds how many numbers are read from one text.
	maxTrainNumbers = 16
)

// trainName is what a train is called in public, such as "Ex 77 MORNING STAR".
type trainName struct {
	numbers []string // folded and without spaces; K551/K554 has two
	title   string   // what follows the number, squeezed; often empty
}

func parseTrainName(text string) trainName {
	text = input.Fold(text)
	end := numberEnd(text)
	numbers := strings.Split(strings.ReplaceAll(text[:end], " ", ""), "/")
	numbers = numbers[:min(len(numbers), maxTrainNumbers)]
	first := numbers[0]
	hasLetter := strings.Trim(first, digits) != ""
	for i, number := range numbers {
		// K551/4 is short for K551/K554.
		if strings.Trim(number, digits) == "" && len(number) < len(first) && (hasLetter || len(number) <= 2) {
			numbers[i] = first[:len(first)-len(number)] + number
		}
	}
	slices.Sort(numbers)
	// G1次 is how Chinese says "train G1".
	return trainName{slices.Compact(numbers), strings.TrimPrefix(input.Squeeze(text[end:]), "次")}
}

// numberEnd returns where the title starts in a folded text: at the first word after a digit that has no digit or
// slash itself, and is more than one letter. Chinese needs no space before it. A text without digits has no title.
func numberEnd(text string) int {
	firstDigit := strings.IndexAny(text, digits)
	if firstDigit < 0 {
		return len(text)
	}
	for i, r := range text[firstDigit:] {
		at := firstDigit + i
		if r == '(' || unicode.Is(unicode.Han, r) {
			return at
		}
		if r == ' ' {
			word, _, _ := strings.Cut(text[at+1:], " ")
			isLetter := len(word) == 1 && word[0] >= 'a' && word[0] <= 'z'
			if !isLetter && !strings.ContainsAny(word, digits+"/") {
				return at
			}
		}
	}
	return len(text)
}

// sharedNumbers counts the numbers that two names have in common. Names with different titles have none.
func (n trainName) sharedNumbers(other trainName) int {
	if n.title != "" && other.title != "" && n.title != other.title {
		return 0
	}
	shared := 0
	for _, number := range n.numbers {
		if number != "" && slices.Contains(other.numbers, number) {
			shared++
		}
	}
	return shared
}

// IsCalled reports whether a text is the trip's id or its train's number, with or without a name after it.
// K551/K554, a train that changes its number on the way, goes by either. To test many trips, use TripsCalled.
func (t *Trip) IsCalled(text string) bool {
	name := parseTrainName(text)
	return strings.EqualFold(t.ID, text) || name.sharedNumbers(parseTrainName(t.Train)) == len(name.numbers)
}

// trainIndex finds trips by what people call them, whatever days they run on.
type trainIndex struct {
	names    []trainName            // by TripIndex
	byNumber map[string][]TripIndex // in order
	byID     map[string][]TripIndex // by the id in lower case
}

func (t *Timetable) newTrainIndex() *trainIndex {
	x := &trainIndex{make([]trainName, len(t.Trips)), map[string][]TripIndex{}, map[string][]TripIndex{}}
	for i := range t.Trips {
		x.names[i] = parseTrainName(t.Trips[i].Train)
		for _, number := range x.names[i].numbers {
			x.byNumber[number] = append(x.byNumber[number], TripIndex(i))
		}
		id := strings.ToLower(t.Trips[i].ID)
		x.byID[id] = append(x.byID[id], TripIndex(i))
	}
	return x
}

// TripsNumbered returns, in order, the trips that have all the public numbers in a text, or else those that have any.
func (t *Timetable) TripsNumbered(text string) []TripIndex {
	x, name := t.trains(), parseTrainName(text)
	var withAll, withAny []TripIndex
	for _, number := range name.numbers {
		for _, trip := range x.byNumber[number] {
			if shared := name.sharedNumbers(x.names[trip]); shared == len(name.numbers) {
				withAll = append(withAll, trip)
			} else if shared > 0 {
				withAny = append(withAny, trip)
			}
		}
	}
	if withAll == nil {
		return sortedSet(withAny)
	}
	return sortedSet(withAll)
}

// TripsCalled returns, in order, the trips of TripsNumbered and those whose id is the text, in any letter case.
func (t *Timetable) TripsCalled(text string) []TripIndex {
	return sortedSet(append(t.TripsNumbered(text), t.trains().byID[strings.ToLower(text)]...))
}

// TripsOfTrain returns the trips that a train's number means on a service day. A withdrawn trip counts only if
// there is no other.
func (t *Timetable) TripsOfTrain(text string, day rail.Date) []*Trip {
	var onSale, withdrawn []*Trip
	for _, i := range t.TripsNumbered(text) {
		switch trip := &t.Trips[i]; {
		case !t.RunsOn(trip, day):
		case trip.Withdrawn:
			withdrawn = append(withdrawn, trip)
		default:
			onSale = append(onSale, trip)
		}
	}
	if onSale == nil {
		return withdrawn
	}
	return onSale
}

func sortedSet(trips []TripIndex) []TripIndex {
	slices.Sort(trips)
	return slices.Compact(trips)
}
