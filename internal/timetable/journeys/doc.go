// Package journeys plans journeys with up to two changes of train, using only rides that can be bought.
//
// [Find] searches a timetable, and [Alternatives] looks for other ways onto a train that is sold out. Neither
// knows about seats: each asks the caller's [SeatCheck]. That may be a call to other nodes, so rides are asked
// about in a few large batches.
//
// Find works in rounds, as the RAPTOR algorithm does, but for the whole day and from both ends. Because any
// single ride may be sold out, it looks at every ride, not just at each route's earliest trip.
//
//  1. List the first legs, which leave the origin, and the last legs, which reach the destination. Check them all.
//  2. A first leg that reaches the destination is a direct journey.
//  3. Note at each station when the first legs let one board there. Such a list is the station's profile.
//     A last leg that can be boarded then makes a journey with one change.
//  4. Make profiles from the last legs too. A middle leg that joins two profiles makes a journey with two changes.
//
// All times are expected ones. A run that is late, cancelled or skips a stop is found through [Changes], and takes
// the place of its timetabled run at each step.
//
// search.go has the first three steps and middle.go the fourth. profile.go has the profiles, and front.go the
// best journeys so far. transfer.go says how long a change takes. A trip that has its own rules for changing at a
// station has its own profiles there; see [timetable.ChangePoint].
package journeys
