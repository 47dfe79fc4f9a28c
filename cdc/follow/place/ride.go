package place

import (
	"fmt"
	"slices"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/tz"
)

// zoneSlack is how many days a station's date can differ from the agency's.
const zoneSlack = 2

// ride is one thing that a row may mean. Its stops are zero if only the run is known.
type ride struct {
	trip     *timetable.Trip
	day      rail.Date // the service day
	from, to rail.Stop
	// misfit ranks the rides that a row may mean. The lowest wins.
	misfit int
}

func (r ride) run() rail.RunID { return rail.NewRunID(r.trip.No, r.day) }

// end is one end of a ride as a row gives it: a position, or the stations that its text may mean.
type end struct {
	column   Column
	position int
	stations []stationMatch
}

func (p *Placer) readEnd(r row, byPosition, byStation Column) end {
	if r.has(byPosition) {
		position, _ := r.number(byPosition) // what is no number matches no stop
		return end{column: byPosition, position: position}
	}
	return end{column: byStation, stations: p.stations.find(r.text(byStation))}
}

// closenessTo says how directly the end names the call at an index of Trip.Calls.
func (e *end) closenessTo(trip *timetable.Trip, call int) closeness {
	if e.position == call+1 {
		return byExactID
	}
	for _, match := range e.stations {
		if match.station == trip.Calls[call].Station {
			return match.closeness
		}
	}
	return notNamed
}

func (e *end) isOn(candidate ride) bool {
	for call := range candidate.trip.Calls {
		if e.closenessTo(candidate.trip, call) != notNamed {
			return true
		}
	}
	return false
}

// bestCall returns the index of the call after another at which a passenger alights, or -1. Among equals that is
// the first, as in an availability query.
func (e *end) bestCall(trip *timetable.Trip, after int) (best, bestMisfit int) {
	best = -1
	for call := after + 1; call < len(trip.Calls); call++ {
		how := e.closenessTo(trip, call)
		if how == notNamed {
			continue
		}
		if m := misfit(how, trip.Calls[call].Alight); best < 0 || m < bestMisfit {
			best, bestMisfit = call, m
		}
	}
	return best, bestMisfit
}

// misfit ranks a call. A ban on boarding or alighting only breaks a tie, because the ticket is already sold.
func misfit(how closeness, allowed bool) int {
	const bansPerRide = 2
	rank := int(how) * (bansPerRide + 1)
	if !allowed {
		rank++
	}
	return rank
}

// findRides returns the one ride that a row means. Otherwise it returns a cause, with whatever the row may be on.
// The rides are valid until the next call.
func (p *Placer) findRides(r row, when day) (rides []ride, cause string) {
	tripColumn := r.either(TripID, Train)
	trips := p.trips.find(r, tripColumn)
	if len(trips) == 0 {
		return nil, r.describe(tripColumn) + " is not in the timetable"
	}
	from, to := p.readEnd(r, FromStop, From), p.readEnd(r, ToStop, To)
	isServiceDate := r.has(ServiceDate)
	p.rides = p.rides[:0]
	for _, trip := range trips {
		for board := range trip.Calls {
			how := from.closenessTo(trip, board)
			if how == notNamed {
				continue
			}
			alight, alightMisfit := to.bestCall(trip, board)
			if alight < 0 {
				continue
			}
			candidate := ride{trip: trip, from: rail.Stop(board + 1), to: rail.Stop(alight + 1)}
			candidate.misfit = misfit(how, trip.Calls[board].Board) + alightMisfit
			p.rides = p.appendOnDay(p.rides, candidate, when, isServiceDate)
		}
	}
	if len(p.rides) == 0 {
		return p.explainNoRide(r, trips, when, &from, &to)
	}
	rides = p.bestRides(p.rides, r)
	if len(rides) > 1 {
		return rides, ambiguity(rides[0], rides[1])
	}
	return rides, ""
}

// appendOnDay appends a ride once for each service day on which it runs and fits the row's date.
func (p *Placer) appendOnDay(rides []ride, candidate ride, when day, isServiceDate bool) []ride {
	t, trip := p.config.Timetable, candidate.trip
	if isServiceDate {
		candidate.day = when.in(trip.Zone())
		if p.runs(candidate) {
			rides = append(rides, candidate)
		}
		return rides
	}
	call := &trip.Calls[candidate.from-1]
	zone := t.StationZone(call.Station)
	date := when.in(zone)
	likely := date - rail.Date(call.Departs/rail.SecondsPerDay)
	for candidate.day = likely - zoneSlack; candidate.day <= likely+zoneSlack; candidate.day++ {
		if zone.Date(t.Departs(trip, candidate.day, candidate.from)) == date && p.runs(candidate) {
			rides = append(rides, candidate)
		}
	}
	return rides
}

func (p *Placer) runs(r ride) bool {
	return r.day >= 0 && r.day <= rail.LastDate && p.config.Timetable.RunsOn(r.trip, r.day)
}

// in returns the date that the value has in a zone.
func (d day) in(zone *tz.Zone) rail.Date {
	if d.hasZone {
		return zone.Date(d.at)
	}
	return d.date
}

// bestRides keeps the rides that leave at the row's time of day, if any does, and of those the best fits.
func (p *Placer) bestRides(rides []ride, r row) []ride {
	if len(rides) == 1 {
		return rides
	}
	boarding, _ := p.days.get(r.text(Date), parseDay)
	atOtherTime := func(candidate ride) bool { return !p.departsAt(candidate, boarding) }
	if slices.ContainsFunc(rides, func(candidate ride) bool { return p.departsAt(candidate, boarding) }) {
		rides = slices.DeleteFunc(rides, atOtherTime)
	}
	best := slices.MinFunc(rides, func(a, b ride) int { return a.misfit - b.misfit })
	return slices.DeleteFunc(rides, func(candidate ride) bool { return candidate.misfit > best.misfit })
}

// departsAt reports whether a ride leaves in the minute that a timestamp gives.
func (p *Placer) departsAt(r ride, when day) bool {
	t := p.config.Timetable
	departs := t.Departs(r.trip, r.day, r.from)
	if !when.hasZone {
		departs += rail.Instant(t.StationZone(r.trip.Calls[r.from-1].Station).Offset(departs))
	}
	return when.hasTime && departs/60 == when.at/60
}

func ambiguity(a, b ride) string {
	if a.run() == b.run() {
		return fmt.Sprintf("the ride is ambiguous: train %s calls at the boarding station at stops %d and %d; "+
			"give from_stop, or the time of departure in date", a.trip.Train, a.from, b.from)
	}
	return fmt.Sprintf("the run is ambiguous: it could be trip %s of %s or trip %s of %s; "+
		"give trip_id and service_date, or the time of departure in date", a.trip.ID, a.day, b.trip.ID, b.day)
}

// explainNoRide returns the runs that a row with no ride may still be on, and the cause.
func (p *Placer) explainNoRide(r row, trips []*timetable.Trip, when day, from, to *end) (runs []ride, cause string) {
	for _, trip := range trips {
		// Without a boarding station, the date could be that of any call but the last.
		knownOrigin := from.isOn(ride{trip: trip})
		for call := range trip.Calls {
			mayBoard := from.closenessTo(trip, call) != notNamed || !knownOrigin && call < len(trip.Calls)-1
			if mayBoard {
				runs = p.appendOnDay(runs, ride{trip: trip, from: rail.Stop(call + 1)}, when, r.has(ServiceDate))
			}
		}
	}
	train := trips[0].Train
	if len(runs) == 0 {
		return nil, fmt.Sprintf("train %s does not run on %s", train, when.date)
	}
	for _, e := range []*end{from, to} {
		if !slices.ContainsFunc(runs, e.isOn) {
			return runs, fmt.Sprintf("%s is not a stop of train %s", r.describe(e.column), train)
		}
	}
	return runs, fmt.Sprintf("train %s does not call at %s after %s", train, r.describe(to.column), r.describe(from.column))
}
