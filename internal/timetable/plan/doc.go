// Package plan reads the sales plan, the YAML file that says what GTFS does not: each train's seats and
// ticket database, the cities, the fares and the quotas. docs/plan.md describes the file.
//
// [Read], [Parse] and [Default] return a [Plan]. They check all that can be checked without a feed. Names of places
// keep their lines, so that timetable.Build can point at one that the feed lacks.
//
//   - plan.go reads the top level, and fares.go and quotas.go their rules.
//   - consist.go numbers, locates and labels a train's seats, and consist_parse.go reads them.
package plan
