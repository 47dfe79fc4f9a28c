package follow

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/upstream"
	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	mappingEvery = 250 * time.Millisecond
	// ownTimeout bounds a quick statement in seatgrid's own sources.
	ownTimeout = 5 * time.Second
)

// errUnfollowed is why a database's follower is stopped when the database has left the mapping.
var errUnfollowed = errors.New("the database is no longer in the mapping")

// Config is what a Service needs of its node.
type Config struct {
	Cluster *source.Cluster
	// Node is this node's address, for status.
	Node string
	// Nodes counts the nodes that mean to stay, this one included.
	Nodes func() int
	// Catalog returns the node's timetable and window, or nil before the first import. RefreshCatalog reads them again.
	Catalog        func() *importer.Catalog
	RefreshCatalog func(context.Context) error
	Log            *slog.Logger
}

// Service follows this node's share of the databases in the stored mapping.
type Service struct {
	config   Config
	registry state.Registry
	// mapping is the latest that was stored. It keeps its value when following stops.
	mapping atomic.Pointer[mapping.Mapping]
	// changes counts the changed keys that this node has read.
	changes atomic.Uint64

	mu sync.Mutex
	// leading has the names of the databases whose lease this node holds.
	leading []string
	// resigned is when the node last gave a database up to even out the work.
	resigned time.Time
}

// New returns a service that does nothing before Run.
func New(config Config) *Service {
	return &Service{config: config, registry: state.RegistryOf(config.Cluster)}
}

// Leading returns the names of the databases that this node is the follower of.
func (s *Service) Leading() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.leading)
}

// Changes returns how many changed keys this node has read from followed databases.
func (s *Service) Changes() uint64 { return s.changes.Load() }

// Run takes up each stored mapping, and competes for its databases until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var (
		applied  int64
		running  = map[mapping.Database]context.CancelCauseFunc{}
		tasks    sync.WaitGroup
		failures = pace.FailureLog{Log: s.config.Log}
	)
	defer tasks.Wait()
	takeUp := func() error {
		revision, m, err := s.storedMapping(ctx, applied)
		if err != nil || revision == applied {
			return err
		}
		var databases []mapping.Database
		if m != nil {
			s.mapping.Store(m)
			databases = m.Databases
		}
		stopOthers(running, databases)
		for _, database := range databases {
			if running[database] == nil {
				following, stop := context.WithCancelCause(ctx)
				running[database] = stop
				tasks.Go(func() { s.compete(following, database) })
			}
		}
		applied = 0 // so that a failure is tried again, whatever is stored by then
		if err := s.announce(ctx, m); err != nil {
			return err
		}
		applied = revision
		return nil
	}
	for alive := true; alive; alive = pace.Sleep(ctx, mappingEvery) {
		failures.Note(ctx, "cannot take up the mapping", takeUp())
	}
}

// stopOthers stops following whatever is not among some databases.
func stopOthers(running map[mapping.Database]context.CancelCauseFunc, databases []mapping.Database) {
	for database, stop := range running {
		if slices.Contains(databases, database) {
			continue
		}
		delete(running, database)
		if slices.ContainsFunc(databases, func(d mapping.Database) bool { return d.Name == database.Name }) {
			stop(nil) // its URL has changed, but it may be the same database, with the same slot
		} else {
			stop(errUnfollowed)
		}
	}
}

// storedMapping returns nil if nothing is followed, or if the revision is the one that the caller has.
func (s *Service) storedMapping(ctx context.Context, have int64) (revision int64, m *mapping.Mapping, err error) {
	ctx, cancel := context.WithTimeout(ctx, ownTimeout)
	defer cancel()
	stored, err := s.registry.Mapping(ctx)
	if err != nil || stored.Revision == have || stored.Text == nil {
		return stored.Revision, nil, err
	}
	m, err = mapping.Parse(stored.Name, stored.Text)
	return stored.Revision, m, err
}

// announce tells the sources which databases are followed, and deletes the tickets of any others. m may be nil.
func (s *Service) announce(ctx context.Context, m *mapping.Mapping) error {
	var names, trains []string
	if m != nil {
		trains = m.Trains
		for _, database := range m.Databases {
			names = append(names, database.Name)
		}
	}
	return followed.NewStore(s.config.Cluster).SetDatabases(ctx, names, trains)
}

// untilReplaced returns a context that ends when a mapping is stored that reads other rows than m. A scan for m
// is then of no use, and may be so slow that it was the reason for the change.
func (s *Service) untilReplaced(ctx context.Context, m *mapping.Mapping) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for pace.Sleep(ctx, mappingEvery) {
			newest := s.mapping.Load()
			if newest != m && readingOf(newest) != readingOf(m) {
				return
			}
			m = newest
		}
	}()
	return ctx, cancel
}

// upstreamOf names the follower's sessions after its slot, so that it never ends those of another cluster.
func (s *Service) upstreamOf(database mapping.Database) upstream.Database {
	slot := s.registry.FollowSlot(database.Name)
	return upstream.Database{Database: database, Slot: slot, Application: slot}
}
