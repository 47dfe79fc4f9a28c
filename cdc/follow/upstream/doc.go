// Package upstream is the follower's access to one of a railway's own databases. It only reads there, and
// creates nothing but a replication slot.
//
//   - conn.go connects, and slot.go manages the slot.
//   - snapshot.go says which transactions a reader sees, and where the WAL ended at that moment.
//   - catalog.go notices DDL that changes what the mapping's queries or the stream would show.
//   - stream.go reads the keys of changed rows into the queue of queue.go.
//   - read.go runs the mapping's queries.
package upstream
