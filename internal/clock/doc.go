// Package clock tells a node how old something is, and what time it is, without letting one clock decide.
//
// The two questions have separate answers:
//
//   - An Instant measures age. It counts the time that passes in this process, and never goes back,
//     whatever any clock is set to. Staleness and lag are differences of Instants.
//   - A Clock gives the time of day, for as_of and for the journal. It also counts the time that
//     passes, and is corrected only while the machine's clock and Postgres's agree.
//
// Use [Now] and [Instant.Age] for anything that may be too old, and [Translate] for an Instant that
// came from another node. They are in instant.go. A node has one [Clock], in clock.go, and calls
// [Clock.Correct] about once a second.
package clock
