package importer

import (
	"time"

	"github.com/seatgrid/seatgrid/internal/source"
)

// frozenAfter is how long a process may sit silent on an import's locks before Postgres takes them away.
const frozenAfter = 10 * time.Minute

// importLock lets one process at a time change the timetable or its window. It is taken in the first source.
var importLock = source.Lock{Key: 0x73656174_00000002, MaxHold: frozenAfter}

// Importer reads and writes the versions of a cluster's timetable.
type Importer struct {
	cluster *source.Cluster
	// first is the source that stores the versions.
	first *source.DB
	// dryRun stops an import before it writes. See DryRun.
	dryRun bool
	// reseat is nil unless runs that have passengers may change. See Reseating.
	reseat Reseater
}

// New returns the importer of a cluster.
func New(cluster *source.Cluster) Importer { return Importer{cluster: cluster, first: cluster.First()} }
