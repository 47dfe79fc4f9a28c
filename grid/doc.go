// Package grid is the cluster: it decides which node holds what, keeps this node's copies, and
// answers reads from whichever nodes hold the data. It knows nothing of trains.
//
// # Words
//
// An entry is a run or a passenger, and the hash of its key puts it in one of 251 partitions. A
// source is one ticket database. A [Copy] is one source's share of one partition, complete up to a
// position in that source's change stream. A partition's owners are the two nodes that should have
// copies of it, and its holders are the nodes that really do. They differ while a partition moves.
//
// # What Olric does
//
// Each node embeds an Olric member. Olric keeps the list of members and gives each partition its
// owners. The data is ours: Olric sees the copies through a read-only storage engine, and never
// writes, replicates or moves them. Queries do not pass through Olric, and only [Grid.Get] does.
//
// # Use
//
// Make a grid with [New], add methods with [Grid.Handle], and call [Grid.Join]. Package replica then
// loads the partitions that [Grid.Owned] names into [Grid.Copies], applies changes to them, and drops
// those that [Grid.Surplus] names. Packages compute and index put their questions in a [Read] and
// call [Grid.Ask]. To stop, call [Grid.Drain] and then [Grid.Close].
//
// # Files
//
//   - grid.go has the Grid type, and partition.go has hashes and sets of partitions.
//   - copy.go has the copies and their locks, and transfer.go sends one to a new owner.
//   - read.go answers a read from local copies, scatter.go asks other nodes for the rest,
//     read_encoding.go is its form between nodes, and stamp.go says how fresh the answer is.
//   - membership.go joins the cluster, mends a split and drains.
//   - peer.go polls the other nodes, holdings.go is what they report, and view.go indexes that for reads.
//   - inspect.go describes one entry for an operator.
//   - The olric_*.go files embed Olric: its member, storage engine, listener, gossip and connections.
//
// Package rpc carries the calls between nodes.
package grid
