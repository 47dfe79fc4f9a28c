package mirror

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// Mirror is the cluster's copy of one followed database.
type Mirror struct {
	Cluster *source.Cluster
	// Database is its name in the mapping.
	Database string
}

// Key names a ticket of the followed database.
type Key struct {
	// Part is the mapping's entry and shard, and Ticket is the railway's own key as text.
	Part, Ticket string
}

// Carried is the keyed hash of a watched table's name and one of its keys.
type Carried = int64

// Kind says where a row is kept.
type Kind uint8

const (
	// Gone is for a ticket that no source should keep.
	Gone Kind = iota
	// Placed is for a ticket on an open run.
	Placed
	// Problem is for a row that cannot be placed now.
	Problem
)

// Row is what the sources should hold for one key.
type Row struct {
	Key
	Kind Kind
	// Carried has the watched keys that the row carries, apart from one that is the ticket itself.
	Carried []Carried

	// These are for a row that is Placed. The ticket's ID is not used.
	Source  rail.Source
	Place   rail.Ticket
	Fare    rail.Money
	HasFare bool

	// These are for a Problem.
	Cause   string
	Affects []SourceRun
}

// SourceRun is a run, and the source that has it.
type SourceRun struct {
	Source rail.Source
	Run    rail.RunID
}

func (r *Row) placedIn(s rail.Source) bool { return r.Kind == Placed && r.Source == s }

// problemIn reports whether a source keeps the row as a problem. One that affects no run is kept in the first.
func (r *Row) problemIn(s rail.Source) bool {
	if r.Kind != Problem {
		return false
	}
	if len(r.Affects) == 0 {
		return s == 0
	}
	return slices.ContainsFunc(r.Affects, func(a SourceRun) bool { return a.Source == s })
}

func (r *Row) affectedIn(s rail.Source) (runs []int64) {
	for _, a := range r.Affects {
		if a.Source == s {
			runs = append(runs, int64(a.Run))
		}
	}
	return runs
}

// Digest stands for a row's content. It is the sum over the sources that keep the row, so that each
// source can be read by itself. A row that is Gone has the digest zero.
type Digest uint64

// Digest returns the digest that the row has once it is written to a cluster of so many sources.
func (r *Row) Digest(sources int) (sum Digest) {
	for s := range rail.Source(sources) {
		if r.placedIn(s) || r.problemIn(s) {
			sum += r.digestIn(s)
		}
	}
	return sum
}

func (r *Row) digestIn(s rail.Source) Digest {
	var scratch [128]byte
	b := append(scratch[:0], byte(s), byte(r.Kind), byte(len(r.Carried)))
	for _, carried := range r.Carried {
		b = binary.BigEndian.AppendUint64(b, uint64(carried))
	}
	if r.Kind == Problem {
		for _, run := range r.affectedIn(s) {
			b = binary.BigEndian.AppendUint64(b, uint64(run))
		}
		return Digest(xxhash.Sum64(append(b, r.Cause...)))
	}
	b = binary.BigEndian.AppendUint64(b, uint64(r.Place.Run))
	b = binary.BigEndian.AppendUint16(b, uint16(r.Place.Seat))
	b = append(b, byte(r.Place.From), byte(r.Place.To), byte(r.Place.Status))
	b = append(b, r.Place.Document[:]...)
	if r.HasFare {
		b = binary.BigEndian.AppendUint64(b, uint64(r.Fare))
	}
	return Digest(xxhash.Sum64(b))
}
