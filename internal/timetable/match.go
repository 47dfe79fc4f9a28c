package timetable

import (
	"cmp"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// This file recognises one day's trains in a new feed, whatever trip ids the feed gives them.

const (
	// smallShift is a retiming so small that it says more about a train than its trip_id does.
	smallShift rail.Seconds = 5 * 60
	// renumberShift is how far a train may move while it also changes its public number.
	renumberShift rail.Seconds = 30 * 60
	// largeShift is how far a train may move when others share its public number, as they do in
	// frequencies.txt and in feeds that have only route names.
	largeShift rail.Seconds = 60 * 60
)

// outline is a trip in terms that can be compared between two timetables.
type outline struct {
	*Trip
	// stations has, for each call, the whole station in the new timetable, or places.NoStation if it has none.
	stations []StationIndex
}

// dayRun is a run of the old or the new timetable on the day that is being matched.
type dayRun struct {
	*outline
	partner *dayRun // the same train in the other timetable
	// candidates are the new runs that an old run could be, when nothing says which it is.
	candidates []*dayRun
}

// likeness is what an old and a new run have in common.
type likeness struct {
	sameID       bool
	sameStations bool
	sharesRide   bool         // both call at two stations in the same order
	shift        rail.Seconds // the mean difference in time at the stations that they share
	kept         bool         // the old run was no longer as its feed described it
}

func compareOutlines(was, is *outline) likeness {
	like := likeness{sameID: was.ID == is.ID, sameStations: slices.Equal(was.stations, is.stations), kept: was.Kept}
	var shared, total, next int
	for i, station := range was.stations {
		ahead := slices.Index(is.stations[next:], station)
		if ahead < 0 {
			continue
		}
		next += ahead + 1
		difference := int(was.Calls[i].Departs - is.Calls[next-1].Departs)
		total += max(difference, -difference)
		shared++
	}
	if shared > 0 {
		like.shift = rail.Seconds((total + shared - 1) / shared) // rounded up, so that 0 means the very same times
	}
	like.sharesRide = shared >= 2
	return like
}

// compare orders the better match first: by time, then by trip_id, then by being in the last feed.
func (a likeness) compare(b likeness) int {
	trueFirst := func(x, y bool) int {
		switch {
		case x == y:
			return 0
		case x:
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.shift, b.shift), trueFirst(a.sameID, b.sameID), trueFirst(!a.kept, !b.kept))
}

// matchDay sets the partner of each run that is in both timetables. The rules go from the surest to
// the weakest, and each sees only the runs that those before it left over.
func matchDay(before, after []*dayRun) {
	newByID := make(map[string]*dayRun, len(after))
	for _, is := range after {
		newByID[is.ID] = is
	}
	for _, was := range before {
		if is := newByID[was.ID]; is != nil && is.partner == nil && was.Train == is.Train {
			if like := compareOutlines(was.outline, is.outline); like.sameStations && like.shift == 0 {
				pair(was, is)
			}
		}
	}
	if len(unmatched(before)) == 0 {
		return
	}

	trainOf := func(r *dayRun) string { return r.Train }
	newByTrain := groupRuns(after, trainOf)
	for train, old := range groupRuns(before, trainOf) {
		matchNumber(old, newByTrain[train])
	}

	// What is left may have changed its public number.
	departureOf := func(r *dayRun) rail.Seconds { return r.Calls[0].Departs }
	newByDeparture := groupRuns(unmatched(after), departureOf)
	for departure, old := range groupRuns(unmatched(before), departureOf) {
		sameTimes := func(like likeness) bool { return like.sameStations && like.shift == 0 }
		pairNearest(old, newByDeparture[departure], sameTimes)
		noteCandidates(old, newByDeparture[departure], sameTimes)
	}
	for _, was := range unmatched(before) {
		if is := newByID[was.ID]; is != nil {
			pairNearest([]*dayRun{was}, []*dayRun{is}, func(like likeness) bool { return like.sameStations && like.shift <= renumberShift })
		}
	}
}

// matchNumber matches the runs that have one public number.
func matchNumber(before, after []*dayRun) {
	onlyOne := len(before) == 1 && len(after) == 1
	near := func(like likeness) bool { return onlyOne || like.shift <= largeShift }
	sharesRide := func(like likeness) bool { return like.sharesRide }

	pairNearest(before, after, func(like likeness) bool { return like.sameStations && like.shift <= smallShift })
	pairNearest(before, after, func(like likeness) bool { return like.sameID && like.sharesRide })
	pairNearest(before, after, func(like likeness) bool { return like.sameStations && near(like) })
	pairNearest(before, after, func(like likeness) bool { return like.sharesRide && near(like) })
	noteCandidates(before, after, sharesRide)
	pairNearest(before, after, func(like likeness) bool { return like.sameID })

	// A train that is cut into several trips has its seats in all of them, so it is none of them alone.
	others := unmatched(after)
	for _, was := range before {
		if was.partner == nil || slices.Equal(was.stations, was.partner.stations) {
			continue
		}
		for _, is := range others {
			if like := compareOutlines(was.outline, is.outline); like.sharesRide && like.shift <= smallShift {
				was.candidates = append(was.candidates, is)
			}
		}
		if was.candidates != nil {
			was.candidates = append(was.candidates, was.partner)
		}
	}
}

// nearest holds a run's best matches so far. There are several if they tie.
type nearest struct {
	runs []*dayRun
	like likeness
}

func (n *nearest) consider(run *dayRun, like likeness) {
	switch order := like.compare(n.like); {
	case n.runs == nil || order < 0:
		*n = nearest{runs: []*dayRun{run}, like: like}
	case order == 0:
		n.runs = append(n.runs, run)
	}
}

// pairNearest pairs the unmatched runs that fit, and that are each the other's best match. A tie pairs
// nothing, except where both feeds list the very same train equally often: then any pairing is right.
func pairNearest(before, after []*dayRun, fits func(likeness) bool) {
	before, after = unmatched(before), unmatched(after)
	if len(before) == 0 || len(after) == 0 {
		return
	}
	forOld, forNew := make([]nearest, len(before)), make([]nearest, len(after))
	for i, was := range before {
		for j, is := range after {
			if like := compareOutlines(was.outline, is.outline); fits(like) {
				forOld[i].consider(is, like)
				forNew[j].consider(was, like)
			}
		}
	}
	for i, was := range before {
		newRuns := forOld[i].runs
		if newRuns == nil {
			continue
		}
		oldRuns := forNew[slices.Index(after, newRuns[0])].runs
		place := slices.Index(oldRuns, was)
		if place < 0 || len(oldRuns) != len(newRuns) || !allAlike(oldRuns) || !allAlike(newRuns) {
			continue
		}
		if is := newRuns[place]; is.partner == nil {
			pair(was, is)
		}
	}
}

// allAlike reports whether the runs have one public number, and the same calls at the same times.
func allAlike(runs []*dayRun) bool {
	differs := func(run *dayRun) bool { return run.Train != runs[0].Train || !slices.Equal(run.Calls, runs[0].Calls) }
	return !slices.ContainsFunc(runs[1:], differs)
}

// noteCandidates records the unmatched new runs that each unmatched old one could still be.
func noteCandidates(before, after []*dayRun, fits func(likeness) bool) {
	after = unmatched(after)
	for _, was := range unmatched(before) {
		for _, is := range after {
			if fits(compareOutlines(was.outline, is.outline)) {
				was.candidates = append(was.candidates, is)
			}
		}
	}
}

func pair(was, is *dayRun) { was.partner, is.partner = is, was }

// unmatched returns the runs that have no partner and are not in doubt.
func unmatched(runs []*dayRun) []*dayRun {
	var left []*dayRun
	for _, run := range runs {
		if run.partner == nil && run.candidates == nil {
			left = append(left, run)
		}
	}
	return left
}

func groupRuns[K comparable](runs []*dayRun, key func(*dayRun) K) map[K][]*dayRun {
	groups := make(map[K][]*dayRun, len(runs))
	for _, run := range runs {
		groups[key(run)] = append(groups[key(run)], run)
	}
	return groups
}

// outliner gives the outlines of any timetable's trips, in terms of one new timetable's stations.
type outliner struct {
	byID, byName map[string]StationIndex // whole stations of the new timetable
	known        map[*Trip]*outline
}

func newOutliner(t *Timetable) *outliner {
	o := &outliner{byID: map[string]StationIndex{}, byName: map[string]StationIndex{}, known: map[*Trip]*outline{}}
	for i, station := range t.Stations {
		whole := t.wholeStation(StationIndex(i))
		o.byID[station.ID] = whole
		o.byName[t.Stations[whole].Name] = whole
	}
	return o
}

// wholeStation returns a platform's parent, and any other station itself.
func (t *Timetable) wholeStation(s StationIndex) StationIndex {
	if parent := t.Stations[s].Parent; parent != places.NoStation {
		return parent
	}
	return s
}

func (o *outliner) outline(t *Timetable, trip *Trip) *outline {
	if known := o.known[trip]; known != nil {
		return known
	}
	made := &outline{Trip: trip, stations: make([]StationIndex, len(trip.Calls))}
	for i, call := range trip.Calls {
		made.stations[i] = o.station(t, call.Station)
	}
	o.known[trip] = made
	return made
}

// station finds a station by its id or its parent's, and else by name, because feeds change stop ids too.
func (o *outliner) station(t *Timetable, s StationIndex) StationIndex {
	whole := &t.Stations[t.wholeStation(s)]
	for _, id := range [...]string{t.Stations[s].ID, whole.ID} {
		if found, ok := o.byID[id]; ok {
			return found
		}
	}
	if found, ok := o.byName[whole.Name]; ok {
		return found
	}
	return places.NoStation
}
