package index

import (
	"context"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// FindMany visits the live tickets that many passengers have in one source. Before it returns an
// error it visits those that the grid did give.
func FindMany(ctx context.Context, g *grid.Grid, source rail.Source, documents []rail.DocumentHash, fresh grid.Freshness, visit func(rail.Ticket)) error {
	var r grid.Read
	r.Reset(Kind, fresh)
	for _, d := range documents {
		addPassenger(&r, source, Hash(d), d, SourcesOnly)
	}
	err := g.Ask(ctx, &r)
	for i, d := range documents {
		for b := r.Result(i); len(b) >= entryBytes; b = b[entryBytes:] {
			t := decodeTicket(b)
			t.Document = d
			visit(t)
		}
	}
	return err
}
