package gtfs

import (
	"fmt"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	// A feed may always have this many skips. It may have more, as long as they are at most one in
	// skipShare of its trips, and of the rows of each file.
	skipsAllowed = 10
	skipShare    = 100

	// maxRefusals ends the reading of a feed that is wrong throughout.
	maxRefusals = 100
	// maxSkips is more than the share of the largest file.
	maxSkips = maxFeedRows/skipShare + 1
)

// faultLog collects the mistakes of a whole feed, so that one run can report them all.
type faultLog struct {
	refusals     []error // the mistakes that cannot be skipped
	skips        []timetable.Skip
	skippedTrips map[string]bool
	overShare    bool // the trips, or the rows of some file, have more than their share of skips
}

// refuse records a mistake that stops the import. It does nothing for nil.
func (l *faultLog) refuse(fault *input.FileError) {
	if fault != nil {
		l.refusals = append(l.refusals, fault)
	}
}

func (l *faultLog) isFull() bool { return len(l.refusals) >= maxRefusals || len(l.skips) >= maxSkips }

// skipTrip leaves out a trip because of a fault, which may be nil. Only a trip's first fault is listed.
func (l *faultLog) skipTrip(id, train string, fault *input.FileError) {
	if fault == nil || l.skippedTrips[id] {
		return
	}
	l.skippedTrips[id] = true
	l.skips = append(l.skips, timetable.Skip{Fault: fault, TripID: id, Train: train, Outcome: fmt.Sprintf("trip %q is skipped", id)})
}

// skipValue passes over the row's fault, if it has one, and reports whether it had. outcome says what follows from that.
func (t *table) skipValue(outcome string) bool {
	fault := t.takeFault()
	if fault == nil {
		return false
	}
	t.skips++
	t.log.skips = append(t.log.skips, timetable.Skip{Fault: fault, Outcome: outcome})
	return true
}

// takeFault returns the row's fault or nil, and clears it. A fault that nobody takes refuses the feed.
func (t *table) takeFault() *input.FileError {
	fault := t.rowFault
	t.rowFault = nil
	return fault
}

// faultAt describes a mistake on a line of the table's file.
func (t *table) faultAt(line int, format string, args ...any) *input.FileError {
	return &input.FileError{File: t.File, Line: line, Cause: fmt.Sprintf(format, args...)}
}

// checkShare notes whether some skips are too many for the number of things that they are among.
func (l *faultLog) checkShare(skips, among int) {
	l.overShare = l.overShare || skips*skipShare > among
}

// verdict returns nil if the feed can be imported, and otherwise an error that lists every fault.
func (l *faultLog) verdict() error {
	if l.overShare && len(l.skips) > skipsAllowed {
		l.refusals = append(l.refusals, fmt.Errorf("%d trips or values are bad; an import skips at most %d, or 1%% if that is more", len(l.skips), skipsAllowed))
	}
	if len(l.refusals) == 0 {
		return nil
	}
	return timetable.JoinFaults(l.skips, l.refusals...)
}
