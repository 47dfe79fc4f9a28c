package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/seatgrid/seatgrid/client"
	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// legacySales installs the made-up legacy application in two more databases of the server, fills
// them, and has the cluster follow them.
func legacySales(ctx context.Context, server *postgres.Server, cluster *source.Cluster, tt *timetable.Timetable, today rail.Date) (demoSales, error) {
	var urls []string
	for _, name := range []string{"sales_1", "sales_2"} {
		url, err := server.CreateDatabase(ctx, name)
		if err != nil {
			return demoSales{}, err
		}
		urls = append(urls, url)
	}
	app, err := legacy.Install(ctx, urls, legacy.Options{
		Shape: legacy.Sharded, Timetable: tt, First: today, Days: demoDays,
		Passengers: demoTickets / 5, // so that everyone has some ride still to come
	})
	if err != nil {
		return demoSales{}, err
	}
	context.AfterFunc(ctx, app.Close)
	if err := app.Fill(ctx, demoTickets, 1); err != nil {
		return demoSales{}, err
	}
	// The server's folder goes away with the demo.
	file := filepath.Join(filepath.Dir(server.DataDir()), "mapping.yaml")
	if err := os.WriteFile(file, []byte(app.Mapping()), 0o600); err != nil {
		return demoSales{}, err
	}
	if err := app.FollowFrom(ctx, cluster); err != nil {
		return demoSales{}, err
	}
	passenger, _ := simulate.Passenger(0)
	return demoSales{
		advice: fmt.Sprintf(`A made-up application that knows nothing of seatgrid makes the sales, in two databases of
16 shards each. seatgrid follows them with a role that can only read.

Mapping     %s
db1         %s
db2         %s

Refund every ticket in one of the 32 shards, and many trains gain a seat or two:

  psql '%[2]s' -c 'UPDATE app.item_0 SET state = 30'

The page's link carries the keys. Try the resident ID %[4]s at its gate desk.`, file, urls[0], urls[1], passenger.Number),
		run: func() error {
			_, err := legacy.Run(ctx, legacy.Load{Rate: demoRate}, app.Seller(2))
			if ctx.Err() != nil {
				return nil //nolint:nilerr // the application was closed under its last sale
			}
			return err
		},
	}, nil
}

// awaitFirstLoad waits until a node answers about followed trains.
func awaitFirstLoad(ctx context.Context, base string, today rail.Date) error {
	node, err := client.New(base, client.Options{Attempts: 1})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	query := client.Query{From: "beijing", To: "shanghai", Date: (today + 1).String()}
	for {
		_, err := node.Availability(ctx, query, client.Freshness{Consistent: true})
		if err == nil || !pace.Sleep(ctx, 100*time.Millisecond) {
			return err
		}
	}
}
