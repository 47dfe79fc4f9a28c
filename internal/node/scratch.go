package node

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/replica"
)

const playEvery = 20 * time.Millisecond

// Scratch is a grid as it stood at some moment. It joins no cluster and writes nothing.
type Scratch struct {
	server
	sources []*replica.Scratch
	catalog *importer.Catalog
	// micros is the real time, in Unix microseconds, that the grid stands at.
	micros atomic.Int64
	// offset is what to add to that to get the railway's time, which differs in a rehearsal.
	offset time.Duration
}

// StartScratch rebuilds the grid as it stood at a position or time, and serves it.
func StartScratch(ctx context.Context, urls []string, address, moment string, httpConfig HTTPConfig) (_ *Scratch, err error) {
	s := &Scratch{}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if err := s.open(ctx, urls, address, httpConfig); err != nil {
		return nil, err
	}
	at, err := cdc.ParseMoment(moment, len(s.Cluster.Sources))
	if err != nil {
		return nil, err
	}
	checkpoints, err := cdc.CheckpointsAt(ctx, s.Cluster.Sources, at)
	if err != nil {
		return nil, err
	}
	s.sources = make([]*replica.Scratch, len(at))
	group, loading := errgroup.WithContext(ctx)
	for i := range s.Cluster.Sources {
		s.micros.Store(max(s.micros.Load(), at[i].Time))
		group.Go(func() (err error) {
			s.sources[i], err = replica.LoadScratch(loading, s.Cluster, rail.Source(i), s.Grid.Copies(rail.Source(i)), checkpoints[i], at[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s.offset = s.sources[0].ClockOffset
	if !httpConfig.Now.IsZero() {
		s.offset = httpConfig.Now.Sub(s.Moment())
	}
	now := func() rail.Instant { return rail.InstantOf(s.Moment().Add(s.offset)) }
	noRefresh := func(context.Context) error { return nil } // only Play changes the timetable
	s.API = api.New(s.apiConfig(now, noRefresh))
	if err := s.useTimetable(ctx); err != nil {
		return nil, err
	}
	s.serve()
	return s, nil
}

// Moment returns the time that the grid stands at.
func (s *Scratch) Moment() time.Time { return time.UnixMicro(s.micros.Load()) }

// useTimetable switches to the version and window that the copies have reached.
func (s *Scratch) useTimetable(ctx context.Context) (err error) {
	edition := s.sources[0].Edition()
	for _, source := range s.sources[1:] {
		edition.LastDay = min(edition.LastDay, source.Edition().LastDay)
	}
	railway := s.Railway()
	if edition.Version == 0 || railway != nil && railway.Edition == edition {
		return nil
	}
	if s.catalog == nil || s.catalog.Version != edition.Version {
		if s.catalog, err = s.importer.CatalogAt(ctx, edition.Version); err != nil {
			return err
		}
	}
	s.catalog.Window.Last = edition.LastDay
	s.useCatalog(s.catalog)
	return nil
}

// Play moves the grid on at a multiple of real time, until it meets a gap or ctx ends. Once it has
// caught up with the present it follows the journal as it grows.
func (s *Scratch) Play(ctx context.Context, speed float64) error {
	from := s.micros.Load()
	began := time.Now()
	for pace.Sleep(ctx, playEvery) {
		played := speed * float64(time.Since(began).Microseconds())
		target := int64(min(float64(from)+played, float64(time.Now().UnixMicro())))
		for i, source := range s.sources {
			applied := func(batch cdc.Batch) { s.API.Applied(rail.Source(i), batch) }
			if err := source.PlayTo(ctx, cdc.At(target), applied); err != nil {
				return err
			}
		}
		s.micros.Store(target)
		if err := s.useTimetable(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}
