// Package running says how runs are really going: which are late or cancelled, and which stops they skip.
//
// A [Table] lies over the timetable, which it never changes, and holds only the runs that differ from it.
// [Resolve] has the one rule by which an operator's word outranks a realtime feed's, and a feed's expires.
// Nodes get their tables from compute.Disruptions.
package running
