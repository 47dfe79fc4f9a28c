package grid

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"time"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Outcome is what became of one item of a read.
type Outcome uint8

// When two copies refuse an item for different reasons, the caller acts on the later one in this list.
const (
	// Missing means that no node that could be reached holds the partition.
	Missing Outcome = iota
	// Stale means that the copy is older than the read allows.
	Stale
	// FollowedStale means that the copy has too little of the railway's own databases.
	FollowedStale
	// Faulted means that the source, or the entry itself, cannot be trusted.
	Faulted
	// Behind means that the copy is about to reach what the read needs.
	Behind
	// FollowedBehind means that it is about to have enough of the railway's own databases.
	FollowedBehind
	// Outdated means that the copy has moved on to a later edition.
	Outdated
	// Answered means that the item has its answer.
	Answered
)

// Item asks about one entry.
type Item struct {
	Hash    Hash
	Arg     [2]uint64 // the question, which only the Answerer interprets
	Source  rail.Source
	Outcome Outcome

	partition  Partition
	waiting    bool    // set while a call that is not yet overdue carries the item
	start, end uint32  // where its answer is in Read.Out
	asked      peerSet // the peers that it has been sent to in this round
}

// Partition returns where the item's entry lives.
func (it *Item) Partition() Partition { return it.partition }

// Freshness says how recent the copies that answer must be.
type Freshness struct {
	// Oldest refuses a copy whose AsOf is earlier. Zero takes a copy of any age.
	Oldest clock.Instant
	// After holds, by source, a position to wait for. It may be short or nil.
	After []rail.Position
	// Edition is the timetable that the question was put in. A copy must have the same version. One that
	// has opened fewer days is left to the Answerer, since most entries do not depend on that.
	Edition rail.Edition
	// Latest, if set, gives a position to wait for in each source that the read turns out to need.
	Latest func(context.Context, rail.Source) (rail.Position, error)
	// Consistent says that the railway's own databases must be complete up to After too. Ask sets it with Latest.
	Consistent bool
}

// Read is one question about many entries of a kind. Reset makes it ready for reuse.
type Read struct {
	Kind   Kind
	Header []byte // what all the items share
	Items  []Item
	Fresh  Freshness
	// Out collects the answers.
	Out []byte
	Stamp

	// Each node counts instants from its own start, and Fresh.Oldest and AsOf are always in the count
	// of the node that asks. sent is when that node sent the read to another. On the other node,
	// adding shift turns a local instant into the asker's, as clock.Translate does.
	sent, shift clock.Instant

	sources     uint16  // a bit for each source that the items name
	pending     int     // how many items have no answer yet
	scratch     []int32 // the items that are handed to the Answerer
	anyFollowed bool    // some copy of those items has a Followed
	scatter     scatter
}

// Answerer answers the items r.Items[i] for i in which, all of one source, from copies that are
// present and fresh. It appends an answer to r.Out and calls r.Answer, or calls r.Refuse. It runs
// under the source's read lock and must not block.
type Answerer func(r *Read, copies *Copies, which []int32)

// Reset empties r and keeps its buffers.
func (r *Read) Reset(kind Kind, fresh Freshness) {
	r.Kind = kind
	r.Fresh = fresh
	r.Header = r.Header[:0]
	r.Items = r.Items[:0]
	r.Out = r.Out[:0]
	for s := r.sources; s != 0; s &= s - 1 {
		r.Positions[bits.TrailingZeros16(s)] = rail.Position{}
		r.Revised[bits.TrailingZeros16(s)] = rail.Position{}
	}
	r.sources = 0
	r.pending = 0
	r.AsOf = 0
	r.shift = 0
}

// Add appends an item about the entry with a hash. a and b become its Arg.
func (r *Read) Add(source rail.Source, hash Hash, a, b uint64) {
	r.Items = append(r.Items, Item{Hash: hash, Arg: [2]uint64{a, b}, Source: source, partition: hash.Partition()})
	r.sources |= 1 << source
	r.pending++
}

// Sources returns a bit for each source that the items name.
func (r *Read) Sources() uint16 { return r.sources }

// Answer records r.Out[start:] as the answer to item i.
func (r *Read) Answer(i int32, start int) {
	it := &r.Items[i]
	it.Outcome = Answered
	it.start, it.end = uint32(start), uint32(len(r.Out))
	r.pending--
}

// Refuse records why a copy did not answer item i. Of several reasons, the greatest Outcome stands.
func (r *Read) Refuse(i int32, why Outcome) {
	r.Items[i].Outcome = max(r.Items[i].Outcome, why)
}

// Result returns the answer to item i, valid until Reset.
func (r *Read) Result(i int) []byte { return r.Out[r.Items[i].start:r.Items[i].end] }

// answerHere answers the pending items that this node's own copies can.
func (g *Grid) answerHere(r *Read) {
	for s := r.sources; s != 0 && r.pending > 0; s &= s - 1 {
		source := rail.Source(bits.TrailingZeros16(s))
		if int(source) < len(g.sources) {
			g.sources[source].answer(r, source, g.config.Answerers[r.Kind])
		}
	}
}

// answer hands the Answerer those of a source's pending items whose copies are fresh enough, and
// records why the others are refused.
func (s *SourceCopies) answer(r *Read, source rail.Source, answer Answerer) {
	var after rail.Position
	if int(source) < len(r.Fresh.After) {
		after = r.Fresh.After[source]
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	var (
		which    = r.scratch[:0]
		oldest   = r.Positions[source]
		asOf     = r.AsOf
		want     = r.Fresh.Edition
		limited  = r.Fresh.Oldest != 0
		followed = false
	)
	for i := range r.Items {
		it := &r.Items[i]
		if it.Source != source || it.Outcome == Answered {
			continue
		}
		c := &s.copies[it.partition]
		switch {
		case s.fault != "":
			r.Refuse(int32(i), Faulted)
		case !c.Present(): // the item keeps its outcome, which starts as Missing
		case limited && c.AsOf == 0:
			r.Refuse(int32(i), Behind)
		case limited && c.AsOf+r.shift < r.Fresh.Oldest:
			r.Refuse(int32(i), Stale)
		case c.Edition.Version > want.Version:
			r.Refuse(int32(i), Outdated)
		case c.Position.Part != 0 || !c.Position.Covers(after):
			r.Refuse(int32(i), Behind)
		case c.Edition.Version < want.Version:
			r.Refuse(int32(i), Behind)
		default:
			which = append(which, int32(i))
			followed = followed || c.Followed != nil
			oldest = older(oldest, c.Position)
			if c.Revised != r.Revised[source] { // copies nearly always agree
				r.Revised[source] = newer(r.Revised[source], c.Revised)
			}
			if c.AsOf != 0 {
				asOf = earlier(asOf, c.AsOf+r.shift)
			}
		}
	}
	r.scratch = which
	r.anyFollowed = followed
	r.Positions[source] = oldest
	r.AsOf = asOf
	if len(which) > 0 {
		answer(r, &s.copies, which)
	}
}

// ErrOutdated tells the caller to ask again in the next edition.
var ErrOutdated = errors.New("the data has moved on to an edition that this node has not loaded")

// UnavailableError says why a read has no complete answer. The items that were answered stand.
type UnavailableError struct {
	Source    rail.Source
	Partition Partition
	Why       Outcome
	Fault     string
	// Followed is what the asking node knows of the railway's own databases.
	Followed *Followed
}

func (e *UnavailableError) Error() string {
	where := fmt.Sprintf("partition %d of source %d", e.Partition, e.Source+1)
	switch {
	case e.Fault != "":
		return fmt.Sprintf("source %d is not being followed: %s", e.Source+1, e.Fault)
	case e.AwaitsFollowed():
		return e.Followed.holdUp()
	case e.Why == Stale:
		return where + " is staler than max_staleness allows"
	case e.Why == Behind:
		return where + " has not yet caught up"
	case e.Why == Faulted:
		return where + " holds data that cannot be trusted; run `seatgrid verify --repair`"
	}
	return where + " is missing or still loading"
}

// failure returns the error of the first pending item that is not worth waiting for any longer, or
// nil if another round may answer them all.
func (g *Grid) failure(r *Read, waited time.Duration) error {
	for i := range r.Items {
		it := &r.Items[i]
		switch {
		case it.Outcome == Outdated:
			return ErrOutdated
		case it.Outcome == Answered,
			(it.Outcome == Behind || it.Outcome == FollowedBehind) && waited < behindPatience,
			it.Outcome == Missing && waited < missingPatience:
			continue
		}
		err := &UnavailableError{Source: it.Source, Partition: it.partition, Why: it.Outcome}
		if int(it.Source) < len(g.sources) {
			err.Fault = g.sources[it.Source].Fault()
			err.Followed = g.sources[it.Source].Followed()
		}
		return err
	}
	return nil
}
