package timetable

import "sync/atomic"

// CompareRides is the order in which Rides answers.
var CompareRides = compareRides

// IndexRoom counts the ride records that may still be kept.
func (t *Timetable) IndexRoom() *atomic.Int64 { return &t.indexRoom }
