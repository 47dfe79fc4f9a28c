// Package mirror is the follower's access to what seatgrid's own sources hold of one followed database.
//
// Anyone may read a [Mirror]. To write, a node must hold its [Lease], which it gets from [Candidate.TryLease].
//
//   - row.go has a row, and says which sources keep it.
//   - lease.go elects the follower, and fences out the one before it.
//   - write.go writes changes and progress, and copy.go the rows of a first load. marks.go moves gate marks with their ticket.
//   - read.go finds rows, and status.go has what the follower reports about itself.
package mirror
