// Package timetable is the model of a railway: its stations, its trips with their seats, fares and quotas,
// and the rides between any two places. A [Timetable] never changes once built, so queries read it without locks.
//
// An import makes one in these steps, each of which leaves its input as it was:
//
//  1. Package gtfs reads a [Feed], and package plan reads the sales plan.
//  2. [Build] puts the feed under the plan.
//  3. [Timetable.Succeed] recognises the runs that are already on sale, and gives them their old ids.
//  4. [Timetable.Keep] carries over the runs that have tickets and that the new feed drops or changes.
//  5. [Timetable.MarshalBinary] gives the form that is stored in Postgres. Each node reads it with [Unmarshal].
//
// A query then finds its two places with [Timetable.Place], and the trains between them with [Timetable.Rides].
// Package journeys plans changes of train over the same model.
//
//   - timetable.go, feed.go, calendar.go and names.go hold the model.
//   - build.go derives its indexes, and bind.go ties the plan's rules to its trips.
//   - rides.go and ride_index.go find rides, and interchange.go has the rules for changing trains.
//   - fare.go and quota.go say what a ride costs and which seats it may have.
//   - match.go, succession.go and keep.go carry runs from one import to the next.
//   - binary.go is the stored form.
package timetable
