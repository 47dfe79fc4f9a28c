package preflight

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/place"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// databasesAtOnce bounds the memory of a check, since each database has a placer of its own.
const databasesAtOnce = 4

// sessionSettings keeps a check from being a burden: it takes one core, and gives way to whatever locks a table.
var sessionSettings = map[string]string{
	"application_name": "seatgrid follow check", "lock_timeout": "500ms", "statement_timeout": "10min",
	"max_parallel_workers_per_gather": "0", "jit": "off",
}

// Options adjusts a check.
type Options struct {
	// MaxRows is how many rows to read from each database, shared among its queries. Zero reads all.
	MaxRows int
	// AllowUnlimitedWAL accepts a server that would keep WAL for a stalled slot until its disk is full.
	AllowUnlimitedWAL bool
}

// checker checks one database.
type checker struct {
	Report
	Options
	mapping *mapping.Mapping
	placer  *place.Placer
	slot    string

	conn     *pgx.Conn
	role     string // quoted where SQL needs it
	identity mapping.Identity
}

// Check returns a report for each of a mapping's databases, in order. What is wrong there is in the reports;
// an error is about seatgrid's own databases.
func Check(ctx context.Context, cluster *source.Cluster, m *mapping.Mapping, options Options) ([]Report, error) {
	config, err := placerConfig(ctx, cluster, m)
	if err != nil {
		return nil, err
	}
	reports := make([]Report, len(m.Databases))
	identities := make([]mapping.Identity, len(m.Databases))
	var group errgroup.Group
	group.SetLimit(databasesAtOnce)
	for i, database := range m.Databases {
		group.Go(func() error {
			c := checker{
				Report: newReport(database.Name), Options: options, mapping: m,
				placer: place.New(config), slot: state.RegistryOf(cluster).FollowSlot(database.Name),
			}
			if err := c.check(ctx, database); err != nil {
				c.fault("%v", mapping.SafeError(err))
			}
			reports[i], identities[i] = c.Report, c.identity
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, identity := range identities {
		if first := slices.Index(identities, identity); identity != "" && first < i {
			reports[i].fault("this is the same database as %s, so its tickets would count twice", reports[first].Database)
		}
	}
	if !slices.ContainsFunc(config.Timetable.Trips, func(trip timetable.Trip) bool { return m.Sells(trip.Train) }) {
		reports[0].warn("`trains` matches no train of the timetable")
	}
	return reports, nil
}

func placerConfig(ctx context.Context, cluster *source.Cluster, m *mapping.Mapping) (place.Config, error) {
	imports := importer.New(cluster)
	catalog, err := imports.Catalog(ctx, nil)
	if err != nil {
		return place.Config{}, err
	}
	kept, err := imports.RunsOutside(ctx, catalog.Window)
	window := place.Window{First: catalog.Window.First, Last: catalog.Window.Last, Kept: kept}
	return place.Config{Timetable: catalog.Timetable, Window: window, Sells: m.Sells, Key: cluster.DocumentKey()}, err
}

// check returns an error if it cannot go on. All else that it finds is in the report.
func (c *checker) check(ctx context.Context, database mapping.Database) error {
	config, err := database.Config()
	if err != nil {
		return err
	}
	maps.Copy(config.RuntimeParams, sessionSettings)
	c.conn, err = pgx.ConnectConfig(ctx, config)
	if err != nil {
		c.fault("cannot connect; check the URL, and the password in PGPASSWORD, PGPASSFILE or ~/.pgpass: %v", err)
		return nil
	}
	defer source.Hangup(c.conn.PgConn())
	c.identity, err = mapping.Identify(ctx, c.conn)
	if err != nil {
		return err
	}
	if err := c.checkServer(ctx); err != nil {
		return err
	}
	var watched []mapping.Table
	for i := range c.mapping.Parts {
		part := &c.mapping.Parts[i]
		tables, err := part.Tables(ctx, c.conn)
		if err == nil {
			watched = append(watched, tables...)
			err = c.checkPart(ctx, part, tables)
		}
		if mistake, inMapping := errors.AsType[*input.FileError](err); inMapping {
			c.fault("%v", mistake)
		} else if err != nil {
			return err
		}
	}
	slices.SortStableFunc(c.Problems, func(a, b Problem) int { return b.Rows - a.Rows })
	return c.checkCoverage(ctx, watched)
}

func (c *checker) checkCoverage(ctx context.Context, watched []mapping.Table) error {
	gaps, err := mapping.Gaps(ctx, c.conn, c.mapping.Publication, watched)
	for _, gap := range gaps {
		c.fault("%s", gap.Cause)
		if gap.Fix != "" {
			c.require("%s", gap.Fix)
		}
	}
	return err
}

// inTransaction runs some statements under settings of their own, and then frees their locks.
func (c *checker) inTransaction(ctx context.Context, settings string, do func() error) error {
	err := c.conn.PgConn().Exec(ctx, "BEGIN READ ONLY; "+settings).Close()
	if err == nil {
		err = do()
	}
	if rollbackErr := c.conn.PgConn().Exec(ctx, "ROLLBACK").Close(); err == nil {
		return rollbackErr
	}
	return err
}
