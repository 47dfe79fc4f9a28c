package orderdb

import (
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// The time limits of selling. Store applies none itself: its callers put them on their contexts.
const (
	// QueryTimeout bounds one query.
	QueryTimeout = 10 * time.Second
	// OtherSourceTimeout bounds the wait for a source that the work in hand can do without.
	OtherSourceTimeout = 2 * time.Second
	// PollEvery is how often a source is asked for work, and so the longest delay that a lost notice causes.
	PollEvery = time.Second
)

// Store runs the SQL of selling in one source. It holds no state of its own.
type Store struct{ db *source.DB }

// In returns the orders of a source.
func In(db *source.DB) Store { return Store{db} }

// Source returns the number of the store's source.
func (s Store) Source() rail.Source { return s.db.Number }
