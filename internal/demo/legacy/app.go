package legacy

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Reader is the role that seatgrid connects as. It can read and replicate, and nothing else.
const Reader = "seatgrid_reader"

// Options says what an application sells, and in which shape.
type Options struct {
	Shape     Shape
	Timetable *timetable.Timetable
	// It sells the runs whose service date is one of Days days from First.
	First rail.Date
	Days  int
	// Passengers is how many different people travel. They are simulate.Passenger's first so many.
	// The default is 100,000.
	Passengers int
}

// Database is one of the application's databases.
type Database struct {
	Name string        // its name in the mapping: db1, db2 and so on
	Pool *pgxpool.Pool // connected as the owner
	// ReaderURL is where the mapping says it is. Change it before App.Mapping to go through a proxy.
	ReaderURL *url.URL
}

// App is an installed application. It is safe for concurrent use.
type App struct {
	Options
	Databases []*Database

	tables    tables
	runs      []rail.RunID
	inventory inventory
	// lastID numbers each shard's rows, by database and shard. The same ids occur in every shard.
	lastID [][]atomic.Int64
}

// Install creates the application's tables in empty databases, given by a superuser's URLs. It then
// does what their owner would do for seatgrid: it makes the Reader role and a publication.
//
// A mapping holds no password, so Install sets PGPASSWORD to the role's. The nodes of this process,
// and of any that it starts, find it there.
func Install(ctx context.Context, urls []string, options Options) (*App, error) {
	const defaultPassengers = 100_000
	if options.Passengers == 0 {
		options.Passengers = defaultPassengers
	}
	tables, err := options.Shape.tables(options.Timetable)
	if err != nil {
		return nil, err
	}
	a := &App{Options: options, tables: tables}
	a.inventory.filled = map[rail.RunID]int{}
	a.inventory.reserved = map[seatOnRun][]Ride{}
	last := a.First + rail.Date(a.Days-1)
	for run := range a.Timetable.Runs(a.First, last) {
		if a.First <= run.Date() && run.Date() <= last {
			a.runs = append(a.runs, run)
		}
	}
	if len(a.runs) == 0 {
		return nil, fmt.Errorf("no train runs from %s to %s", a.First, last)
	}
	for _, address := range urls {
		if err := a.addDatabase(ctx, address); err != nil {
			a.Close()
			return nil, err
		}
	}
	return a, nil
}

func (a *App) addDatabase(ctx context.Context, address string) error {
	readerURL, err := url.Parse(address)
	if err != nil {
		return err
	}
	readerURL.User = url.User(Reader)
	pool, err := pgxpool.New(ctx, address)
	if err != nil {
		return err
	}
	db := &Database{Name: fmt.Sprint("db", len(a.Databases)+1), Pool: pool, ReaderURL: readerURL}
	a.Databases = append(a.Databases, db)
	a.lastID = append(a.lastID, make([]atomic.Int64, a.tables.shards()))
	if err := createReader(ctx, pool); err != nil {
		return fmt.Errorf("%s: %w", db.Name, err)
	}
	if _, err := pool.Exec(ctx, a.tables.schema()+a.Shape.OwnerSQL()); err != nil {
		return fmt.Errorf("%s: %w", db.Name, err)
	}
	return nil
}

var (
	// A role belongs to a whole server, which several applications may share. So they share the
	// password too, and take turns to create the role.
	readerPassword = rand.Text()
	creatingReader sync.Mutex
)

func createReader(ctx context.Context, pool *pgxpool.Pool) error {
	creatingReader.Lock()
	defer creatingReader.Unlock()
	if err := os.Setenv("PGPASSWORD", readerPassword); err != nil {
		return err
	}
	_, err := pool.Exec(ctx, `
		DO $$ BEGIN
			CREATE ROLE `+Reader+` LOGIN REPLICATION PASSWORD '`+readerPassword+`';
			ALTER ROLE `+Reader+` SET default_transaction_read_only = on;
		EXCEPTION WHEN duplicate_object THEN NULL;
		END $$`)
	return err
}

// Close closes the application's connections, and leaves its databases as they are.
func (a *App) Close() {
	for _, db := range a.Databases {
		db.Pool.Close()
	}
}

// Mapping returns the file that tells seatgrid how to follow the application. It ends with its one
// entry of tickets, so a write_back that is indented by four spaces may be appended.
func (a *App) Mapping() string {
	var text strings.Builder
	text.WriteString("databases:\n")
	for _, db := range a.Databases {
		fmt.Fprintf(&text, "  %s: %s\n", db.Name, db.ReaderURL)
	}
	return text.String() + a.Shape.TicketsYAML()
}

// homeOf returns the shard of a buyer. Neighbouring buyers are in different databases.
func (a *App) homeOf(buyer int) home {
	databases := len(a.Databases)
	return home{database: buyer % databases, shard: buyer / databases % a.tables.shards()}
}

func (a *App) newID(h home) int64 { return a.lastID[h.database][h.shard].Add(1) }

func (a *App) newOrder(buyer int, r ride) *order {
	h := a.homeOf(buyer)
	return &order{ride: r, home: h, id: a.newID(h), buyer: buyer}
}

func (a *App) addTicket(o *order, seat rail.Seat, status rail.Status, passenger int) *ticket {
	t := &ticket{id: a.newID(o.home), order: o, seat: seat, status: status, passenger: passenger}
	o.tickets = append(o.tickets, t)
	return t
}

// commit runs a batch as one transaction in a shard's database.
func (a *App) commit(ctx context.Context, h home, batch *pgx.Batch) error {
	db := a.Databases[h.database]
	if err := db.Pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("%s: %w", db.Name, err)
	}
	return nil
}
