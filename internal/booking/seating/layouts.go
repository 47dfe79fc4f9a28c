package seating

import (
	"sync"

	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Layouts caches the layouts of the latest timetable. The zero value is ready, and is safe for
// concurrent use.
type Layouts struct {
	mu        sync.Mutex
	timetable *timetable.Timetable
	byConsist map[*timetable.Consist]Layout
}

// Of returns the layout of one of a timetable's consists.
func (l *Layouts) Of(tt *timetable.Timetable, consist *timetable.Consist) Layout {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timetable != tt {
		l.timetable = tt
		l.byConsist = map[*timetable.Consist]Layout{}
	}
	if l.byConsist[consist] == nil {
		l.byConsist[consist] = NewLayout(consist)
	}
	return l.byConsist[consist]
}
