// Package index finds a passenger's live tickets by their document, for pickup and gates.
//
// It keeps no document numbers, only their keyed hashes. A passenger's hash decides the partition of
// the grid in which their tickets are kept, and every copy of that partition has a [Table] for each
// source. The node that holds a copy puts and removes tickets as changes arrive.
//
// To read, call [Lookup.Find] for one passenger, or [FindMany] for many. Either sends the hashes
// through the grid, where [Answer] runs on a node that holds them.
//
// The files are:
//
//   - table.go: the hash table.
//   - verify.go: comparing two tables, and finding the tickets of rides that are over.
//   - binary.go: the form in which tickets travel between nodes.
//   - lookup.go and lookup_batch.go: reading through the grid.
//   - ticket.go: a ticket with its place in the timetable.
package index
