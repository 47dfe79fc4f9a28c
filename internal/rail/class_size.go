package rail

// ClassSize is how many places a class has on a run. It is negative for an unnumbered class, whose
// tickets reserve no seat. seatgrid.runs.class_seats and the journal store it in this form.
type ClassSize int16

// NewClassSize describes a class of at most MaxSeats places.
func NewClassSize(places int, unnumbered bool) ClassSize {
	if unnumbered {
		return ClassSize(-places)
	}
	return ClassSize(places)
}

// Places returns the class's capacity.
func (c ClassSize) Places() int { return max(int(c), -int(c)) }

// Unnumbered reports whether the class's tickets reserve no seat.
func (c ClassSize) Unnumbered() bool { return c < 0 }
