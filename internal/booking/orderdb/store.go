package orderdb

import "github.com/seatgrid/seatgrid/internal/source"

// Store is the orders of one source.
type Store struct{ db *source.DB }

// In returns the orders of a source.
func In(db *source.DB) Store { return Store{db} }

// Leases elects the allocator, in the cluster's first source.
type Leases struct{ cluster *source.Cluster }

// LeasesOf returns a cluster's leases.
func LeasesOf(cluster *source.Cluster) Leases { return Leases{cluster} }
