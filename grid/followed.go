package grid

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Followed is how far a source has come with the railway's own databases. Any of them may hold any
// followed ticket, so an answer that depends on one depends on them all. A Followed never changes,
// and copies share it. Nil means that nothing is followed.
type Followed struct {
	// Databases is in order of name, and is never empty.
	Databases []rail.FollowedDatabase
	// Complete and Edition are the least that any of the databases has reached.
	Complete rail.Position
	Edition  rail.Edition
	// Loading is set until every database has completed its first load.
	Loading bool
	// Failing is set if some database has a fault, so that waiting for it is of no use.
	Failing bool
	// Everything is set if every database sells every train, and has loaded them all.
	Everything bool
	// TrainsDigest changes whenever any database's Trains or LoadedTrains do.
	TrainsDigest uint64
}

func newFollowed(databases []rail.FollowedDatabase) *Followed {
	if len(databases) == 0 {
		return nil
	}
	slices.SortFunc(databases, func(a, b rail.FollowedDatabase) int { return cmp.Compare(a.Name, b.Name) })
	f := &Followed{Databases: databases, Complete: databases[0].Complete, Edition: databases[0].Edition, Everything: true}
	var trains []byte
	for _, d := range databases {
		f.Complete.Time = min(f.Complete.Time, d.Complete.Time)
		f.Complete.LSN = min(f.Complete.LSN, d.Complete.LSN)
		f.Edition.Version = min(f.Edition.Version, d.Edition.Version)
		f.Edition.LastDay = min(f.Edition.LastDay, d.Edition.LastDay)
		f.Loading = f.Loading || len(d.LoadedTrains) == 0
		f.Failing = f.Failing || d.Fault != ""
		f.Everything = f.Everything && slices.Contains(d.LoadedTrains, "*")
		trains = fmt.Appendf(trains, "%q%q", d.Trains, d.LoadedTrains)
	}
	f.TrainsDigest = xxhash.Sum64(trains)
	return f
}

// List returns the databases. f may be nil.
func (f *Followed) List() []rail.FollowedDatabase {
	if f == nil {
		return nil
	}
	return f.Databases
}

// With returns f with one database added or replaced. f may be nil.
func (f *Followed) With(database rail.FollowedDatabase) *Followed {
	return newFollowed(append(f.others(database.Name), database))
}

// Without returns f without one database. f may be nil.
func (f *Followed) Without(name string) *Followed { return newFollowed(f.others(name)) }

func (f *Followed) others(name string) []rail.FollowedDatabase {
	return slices.DeleteFunc(slices.Clone(f.List()), func(d rail.FollowedDatabase) bool { return d.Name == name })
}

// holdUp says which database keeps answers back, and why. f may be nil.
func (f *Followed) holdUp() string {
	for _, d := range f.List() {
		if d.Fault != "" {
			return fmt.Sprintf("the railway's database %s is not being followed: %s", d.Name, d.Fault)
		}
	}
	for _, d := range f.List() {
		if !slices.Equal(d.Trains, d.LoadedTrains) {
			return fmt.Sprintf("the railway's database %s is still being loaded", d.Name)
		}
	}
	for _, d := range f.List() {
		if d.Complete.LSN == f.Complete.LSN {
			return fmt.Sprintf("what has been read of the railway's database %s is staler than the request allows", d.Name)
		}
	}
	return "what has been read of the railway's databases is staler than the request allows"
}

// SetFollowed replaces the copy's Followed. The copy stays as fresh as it was, unless a database has
// been added or has gone back.
func (c *Copy) SetFollowed(next *Followed) {
	if c.Followed == nil || next == nil || !next.Complete.Covers(c.Followed.Complete) {
		c.FollowedAsOf = 0
	}
	c.Followed = next
}

// Followed returns what the most advanced of these copies says, or else what the last of them said.
// It takes no lock.
func (s *SourceCopies) Followed() *Followed { return s.followed.Load() }

// noteFollowed is called under the write lock, after the copies have changed.
func (s *SourceCopies) noteFollowed() {
	var newest *Copy
	for p := range s.copies {
		if c := &s.copies[p]; c.Present() && (newest == nil || newest.Position.Before(c.Position)) {
			newest = c
		}
	}
	if newest != nil {
		s.followed.Store(newest.Followed)
	}
}

// AnyFollowed reports whether one of the copies that the Answerer has been handed has a Followed.
// The Answerer must then call JudgeFollowed for each item that depends on the railway's databases.
func (r *Read) AnyFollowed() bool { return r.anyFollowed }

// JudgeFollowed returns Answered if a copy of a source has enough of the railway's databases for
// this read, and then lowers the read's AsOf to match. Otherwise it returns why not.
func (r *Read) JudgeFollowed(source rail.Source, c *Copy) Outcome {
	f := c.Followed
	limited := r.Fresh.Oldest != 0
	var behind bool
	switch {
	case f.Loading:
		return FollowedStale
	case r.Fresh.Consistent && int(source) < len(r.Fresh.After):
		behind = !f.Complete.Covers(r.Fresh.After[source])
	case limited && c.FollowedAsOf == 0:
		behind = true
	case limited && c.FollowedAsOf+r.shift < r.Fresh.Oldest:
		return FollowedStale
	}
	// A new timetable may give a place to rows that had none, so they must be tried again first.
	if behind || f.Edition.Version < c.Edition.Version {
		return f.Wait()
	}
	if c.FollowedAsOf != 0 {
		r.AsOf = earlier(r.AsOf, c.FollowedAsOf+r.shift)
	}
	return Answered
}

// Wait returns the outcome of an item that needs the followers to go further.
func (f *Followed) Wait() Outcome {
	if f.Failing {
		return FollowedStale
	}
	return FollowedBehind
}

// AwaitsFollowed reports whether it is the railway's own databases that hold the answer back.
func (e *UnavailableError) AwaitsFollowed() bool {
	return e.Why == FollowedStale || e.Why == FollowedBehind
}
