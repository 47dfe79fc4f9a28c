// Package compute keeps the seats of runs and counts the free ones, on the nodes that hold them.
//
// A run is one train on one day. Its stops count from 1, a leg joins two neighbouring stops, and a
// ride covers the legs from one stop to a later one. A seat is free for a ride if it is free on each
// of the ride's legs.
//
// [Seats] has a bit for each seat and leg of one run, and is the truth. [Runs] holds the Seats of one
// partition, and derives for each run a pair table: the number of free seats for every ride and class.
// Most queries read one row of that table. Quotas and very long trips are counted from the bits.
//
// To ask, call [Count.Start], [Count.AddRides] and [Count.Ask], and then read [Count.Remaining]. The
// grid takes each ride to a node that holds its run, where [Answerer] counts it. Package replica
// applies changes with [Runs.Put], [Runs.Take] and [Runs.Free]. The allocator picks seats with
// [Seats.OnSale], which shares its rule with the count.
//
// The files:
//
//   - count.go is the asking side of a query, and answer.go is the answering side.
//   - seats.go has the bits, and claims.go keeps them right when tickets overlap.
//   - unnumbered.go counts the riders of classes that reserve no seat.
//   - disrupted_runs.go keeps a run's delays and closed seats, and disruptions.go is a node's cache of all delays.
//   - pairs.go has the pair table.
//   - runs.go is the hash table of a partition's runs, and binary.go encodes it for a transfer.
package compute
