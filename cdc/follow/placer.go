package follow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/place"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// nullTicket stands for the key of the rows whose ticket is null.
	nullTicket     = "(null)"
	duplicateCause = "the query gives several rows for this ticket, and they differ"
)

// placer turns the query's rows into the mirror's, under one edition. It is for one goroutine at a time.
type placer struct {
	catalog *importer.Catalog
	places  *place.Placer
	// key is scratch space.
	key []byte
}

// newPlacer uses the node's newest timetable and window.
func (s *Service) newPlacer(ctx context.Context, m *mapping.Mapping) (*placer, error) {
	catalog := s.config.Catalog()
	if catalog == nil {
		return nil, importer.ErrNoTimetable
	}
	kept, err := importer.New(s.config.Cluster).RunsOutside(ctx, catalog.Window)
	if err != nil {
		return nil, err
	}
	return &placer{catalog: catalog, places: place.New(place.Config{
		Timetable: catalog.Timetable,
		Window:    place.Window{First: catalog.Window.First, Last: catalog.Window.Last, Kept: kept},
		Sells:     m.Sells,
		Key:       s.config.Cluster.DocumentKey(),
	})}, nil
}

func (p *placer) edition() rail.Edition {
	return rail.Edition{Version: p.catalog.Version, LastDay: p.catalog.Window.Last}
}

func ticketOf(values [][]byte) string {
	if values[place.Ticket] == nil {
		return nullTicket
	}
	return string(values[place.Ticket])
}

// place returns what the mirror should hold for one row of a part's query.
func (p *placer) place(of *part, values [][]byte) mirror.Row {
	row := mirror.Row{Key: mirror.Key{Part: of.name, Ticket: ticketOf(values)}}
	switch result := p.places.Place(values); result.Outcome {
	case place.Placed:
		row.Kind = mirror.Placed
		row.Source = result.Trip.Source
		row.Place = result.Ticket
		row.Fare = result.Fare
		row.HasFare = result.HasFare
	case place.Problem:
		row.Kind = mirror.Problem
		row.Cause = result.Cause
		row.Affects = p.withSources(result.Affects)
	case place.Waiting:
		row.Kind = mirror.Problem
		row.Cause = fmt.Sprintf("%s (%s)", mirror.NotOpenYet, result.Day)
	case place.Over, place.Void:
		return row
	}
	for _, w := range of.watches {
		if w.isTicket {
			continue
		}
		var whole bool
		p.key, whole = w.appendKey(p.key[:0], values)
		if whole {
			row.Carried = append(row.Carried, w.carried(p.key))
		}
	}
	return row
}

func (p *placer) withSources(runs []rail.RunID) (affects []mirror.SourceRun) {
	for _, run := range runs {
		if trip, known := p.catalog.Timetable.Run(run); known {
			affects = append(affects, mirror.SourceRun{Source: trip.Source, Run: run})
		}
	}
	return affects
}

// merge combines two rows that the query gave for one ticket. A join may repeat a ticket harmlessly. If the rows
// differ, nobody can say which is meant. The result does not depend on their order.
func merge(a, b mirror.Row) mirror.Row {
	if a.Kind == mirror.Gone {
		return b
	}
	if b.Kind == mirror.Gone {
		return a
	}
	merged := a
	if !sameContent(a, b) {
		affects := slices.Concat(affectedBy(a), affectedBy(b))
		slices.SortFunc(affects, func(x, y mirror.SourceRun) int { return cmp.Compare(x.Run, y.Run) })
		merged = mirror.Row{Key: a.Key, Kind: mirror.Problem, Cause: duplicateCause, Affects: slices.Compact(affects)}
	}
	if slices.Equal(a.Carried, b.Carried) {
		merged.Carried = a.Carried
	} else {
		merged.Carried = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Carried, b.Carried))))
	}
	return merged
}

func sameContent(a, b mirror.Row) bool {
	return a.Place == b.Place && a.Fare == b.Fare && a.HasFare == b.HasFare && a.Cause == b.Cause && slices.Equal(a.Affects, b.Affects)
}

func affectedBy(row mirror.Row) []mirror.SourceRun {
	if row.Kind == mirror.Placed {
		return []mirror.SourceRun{{Source: row.Source, Run: row.Place.Run}}
	}
	return row.Affects
}
