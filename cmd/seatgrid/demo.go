package main

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/internal/demo/ports"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/demo/sample"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	demoNodes   = 3
	demoDays    = 15
	demoTickets = 100_000
	demoRate    = 50
)

type demoCommand struct {
	HTTP   string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Where the first node serves HTTP (default ${default})."`
	Follow bool   `help:"Sell through a made-up application with databases of its own, and follow those."`
}

func (c *demoCommand) Run(ctx context.Context) error {
	fmt.Println("Starting a private Postgres and three nodes…")
	server, err := postgres.Start(ctx, postgres.Options{})
	if err != nil {
		return err
	}
	defer server.Stop() //nolint:errcheck // nothing more can be done on the way out
	url, err := server.CreateDatabase(ctx, "tickets")
	if err != nil {
		return err
	}
	if err := source.Migrate(ctx, []string{url}); err != nil {
		return err
	}
	db := databases{DB: []string{url}}
	return db.with(ctx, func(cluster *source.Cluster) error { return c.run(ctx, server, url, cluster) })
}

// run fills the empty database, starts the nodes, and simulates sales until ctx ends.
func (c *demoCommand) run(ctx context.Context, server *postgres.Server, db string, cluster *source.Cluster) error {
	tt, err := sample.Timetable(1)
	if err != nil {
		return err
	}
	today := rail.DateOf(time.Now().In(tt.Zone))
	if _, err := importer.New(cluster).ImportTimetable(ctx, tt, today, demoDays, nil); err != nil {
		return err
	}
	var sales demoSales
	if c.Follow {
		sales, err = legacySales(ctx, server, cluster, tt, today)
	} else {
		sales, err = simulatedSales(ctx, cluster)
	}
	if err != nil {
		return err
	}
	disruptions, err := disruptDemo(ctx, cluster, today+1)
	if err != nil {
		return err
	}
	keys := map[state.Role]string{}
	registry := state.RegistryOf(cluster)
	for _, role := range []state.Role{state.RoleGate, state.RoleSales, state.RoleOps} {
		if keys[role], err = registry.AddKey(ctx, "demo-"+string(role), role); err != nil {
			return err
		}
	}
	nodes, err := c.startNodes(ctx, db)
	defer closeTogether(nodes)
	if err == nil && c.Follow {
		err = awaitFirstLoad(ctx, nodes[0].URL, today)
	}
	if err != nil {
		return err
	}
	fmt.Printf(`
seatgrid is running: %[1]d made-up trains, %[2]d tickets sold, and %[3]d changes a second.

  curl '%[4]s/v1/availability?from=beijing&to=shanghai&date=%[5]s'

Web page    %[4]s/#sales=%[7]s&gate=%[6]s&ops=%[8]s
Other nodes %[9]s %[10]s
Postgres    %[11]s
gate key    %[6]s
sales key   %[7]s
ops key     %[8]s

%[12]s

%[13]s

Ctrl-C stops everything and removes the database.
`, len(tt.Trips), demoTickets, demoRate, nodes[0].URL, today+1,
		keys[state.RoleGate], keys[state.RoleSales], keys[state.RoleOps], nodes[1].URL, nodes[2].URL, db, sales.advice, disruptions)
	return sales.run()
}

// demoSales is whoever sells the demo's tickets. The first demoTickets are already sold.
type demoSales struct {
	advice string       // what to try
	run    func() error // sells until the demo ends
}

// simulatedSales sells in seatgrid's own table.
func simulatedSales(ctx context.Context, cluster *source.Cluster) (demoSales, error) {
	if err := simulate.Fill(ctx, cluster, simulate.FillOptions{Tickets: demoTickets, Seed: 1, Exclusive: true}); err != nil {
		return demoSales{}, err
	}
	return demoSales{
		advice: `The page's link carries the keys. Buy a ticket there, and take it to the gate desk:
the demo's gates admit at any time before departure.`,
		run: func() error {
			_, err := simulate.Run(ctx, cluster, simulate.Options{Rate: demoRate, Seed: 2, Workers: 1})
			return err
		},
	}, nil
}

// startNodes returns the nodes that started, also when it fails.
func (c *demoCommand) startNodes(ctx context.Context, db string) (nodes []*node.Node, err error) {
	config := node.Defaults()
	config.HTTP = c.HTTP
	config.Log = logging{LogLevel: slog.LevelError}.logger()
	// Any ticket on sale can be tried at the gate desk at once.
	config.EntryWindow = (demoDays + 1) * 24 * time.Hour
	for range demoNodes {
		if config.Cluster, err = ports.FreeClusterAddress(); err != nil {
			return nodes, err
		}
		n, err := node.Start(ctx, []string{db}, config)
		if err != nil {
			return nodes, err
		}
		nodes = append(nodes, n)
		config.HTTP = "127.0.0.1:0" // the later nodes take any free port
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for _, n := range nodes {
		if err := n.AwaitReady(ctx); err != nil {
			return nodes, err
		}
	}
	return nodes, nil
}

func closeTogether(nodes []*node.Node) {
	var closing sync.WaitGroup
	for _, n := range nodes {
		closing.Go(n.Close)
	}
	closing.Wait()
}
