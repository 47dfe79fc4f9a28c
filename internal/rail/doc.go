// Package rail defines the words that all of seatgrid shares, each as one type. It imports nothing of ours.
//
// A trip is a timetabled train, and a run is a trip on one service day. A ticket takes one seat of a run from
// one stop to a later one. Tickets live in sources, which are Postgres databases, and a position is a point
// in one source's stream of changes.
//
//   - types.go has the ids of trips, runs, stops, seats and sources, and their limits.
//   - ticket.go and document.go have tickets and the identity documents of their passengers.
//   - position.go has positions, the two ways to compare them, and their tokens.
//   - date.go, seconds.go and money.go have days, instants, timetable times and prices.
//   - clip.go shortens users' text for error messages.
package rail
