package state

import "github.com/seatgrid/seatgrid/internal/source"

// Journal is what the cluster keeps in one source about that source's change stream: the journal
// itself, its checkpoints, and the listener's lease.
type Journal struct{ db *source.DB }

// JournalOf returns a source's journal.
func JournalOf(db *source.DB) Journal { return Journal{db} }

// Registry is what the cluster keeps about itself in its first source: nodes, API keys and settings.
type Registry struct {
	cluster *source.Cluster
	first   *source.DB
}

// RegistryOf returns a cluster's registry.
func RegistryOf(cluster *source.Cluster) Registry {
	return Registry{cluster: cluster, first: cluster.First()}
}
