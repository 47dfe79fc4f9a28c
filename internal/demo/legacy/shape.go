package legacy

import (
	"context"
	"embed"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Shape names one of the application's schemas.
type Shape string

// The shapes. Each is also the name of the folder with its files.
const (
	Sharded     Shape = "sharded"
	Partitioned Shape = "partitioned"
)

// Shapes lists every shape.
var Shapes = []Shape{Sharded, Partitioned}

//go:embed sharded partitioned
var files embed.FS

func (s Shape) file(name string) string {
	text, err := files.ReadFile(string(s) + "/" + name)
	if err != nil {
		panic(err) // s is not one of Shapes
	}
	return string(text)
}

// OwnerSQL returns what the owner runs in each database, once the role exists, to let seatgrid follow it.
func (s Shape) OwnerSQL() string { return s.file("owner.sql") }

// TicketsYAML returns the part of the mapping that does not depend on where the databases are.
func (s Shape) TicketsYAML() string { return s.file("tickets.yaml") }

func (s Shape) tables(tt *timetable.Timetable) (tables, error) {
	switch s {
	case Sharded:
		return newShardedTables(tt), nil
	case Partitioned:
		return partitionedTables{}, nil
	}
	return nil, fmt.Errorf("there is no shape %q", s)
}

// tables is the SQL of one shape. The methods that take a batch add statements to it, which make
// the rows say what the order or the ticket now says.
type tables interface {
	// schema returns the SQL that creates the tables in an empty database.
	schema() string
	// shards returns how many shards each database has.
	shards() int
	// canName reports whether the columns can name a ride, so that it cannot be taken for another.
	canName(r ride) bool
	// key returns a ticket's key as the mapping's query prints it.
	key(t *ticket) string

	// insert adds orders with their tickets. They must all belong to one shard.
	insert(batch *pgx.Batch, orders []*order)
	updateOrder(batch *pgx.Batch, o *order)
	updateTicket(batch *pgx.Batch, t *ticket)
	deleteTicket(batch *pgx.Batch, t *ticket)

	// claims reads the live tickets of some runs from one database.
	claims(ctx context.Context, db *pgxpool.Pool, runs map[rail.RunID]*timetable.Trip) ([]Claim, error)
}
