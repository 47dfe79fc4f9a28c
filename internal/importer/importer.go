package importer

import "github.com/seatgrid/seatgrid/internal/source"

// Importer reads and writes the versions of a cluster's timetable.
type Importer struct{ cluster *source.Cluster }

// New returns the importer of a cluster.
func New(cluster *source.Cluster) Importer { return Importer{cluster} }

type sourceRuns struct{ db *source.DB }

func runsIn(db *source.DB) sourceRuns { return sourceRuns{db} }
