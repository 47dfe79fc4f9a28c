package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/redis/go-redis/v9"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/demo/ports"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// The peers keep a ready-made count for every ride. They get seatgrid's own gin server, ride index
// and JSON, and only fetch their counts elsewhere. They are spared keeping the counts up to date.

// rideKey is a ride's key in Redis. It is kept short, so that key size does not slow Redis down.
func rideKey(run rail.RunID, from, to rail.Stop) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(run)<<16|uint64(from)<<8|uint64(to))[:7])
}

// queryKey is what the Postgres table is clustered on, so that a query reads one short range.
func queryKey(tt *timetable.Timetable, ride timetable.Ride) int64 {
	return int64(ride.FromStation)<<40 | int64(ride.ToStation)<<16 | int64(tt.Today(ride.FromStation, ride.Departs))
}

type readyCount struct {
	ride   timetable.Ride
	row    int
	counts []byte
}

// readyCounts yields every ride of every query, a query at a time.
func (r *railway) readyCounts() iter.Seq[readyCount] {
	seats := map[rail.RunID]*compute.Seats{}
	for id, trip := range r.tt.Runs(firstDay, firstDay+days-1) {
		seats[id] = new(compute.NewSeats(rail.Run{Stops: rail.Stop(len(trip.Calls)), ClassSeats: trip.Consist.ClassSeats()}))
	}
	var t rail.Ticket
	rows, _ := r.store.First().Pool.Query(r.ctx, `
		SELECT run_id, seat_index, from_stop, to_stop FROM seatgrid.tickets WHERE status IN ('held', 'paid', 'collected', 'entered', 'exited')`)
	must(pgx.ForEachRow(rows, []any{&t.Run, &t.Seat, &t.From, &t.To}, func() error {
		seats[t.Run].Take(t.Seat, t.From, t.To)
		return nil
	}))
	pairs := map[[2]timetable.StationIndex]bool{}
	for _, trip := range r.tt.Trips {
		for i, from := range trip.Calls {
			for _, to := range trip.Calls[i+1:] {
				pairs[[2]timetable.StationIndex{from.Station, to.Station}] = true
			}
		}
	}
	return func(yield func(readyCount) bool) {
		var rides []timetable.Ride
		for pair := range pairs {
			from, to := must(r.tt.Place(r.tt.Stations[pair[0]].ID)), must(r.tt.Place(r.tt.Stations[pair[1]].ID))
			for day := range rail.Date(days) {
				rides = r.tt.Rides(rides[:0], from, to, firstDay+day)
				for row, ride := range rides {
					counts := make([]byte, 0, 8)
					for class := range rail.Class(len(r.tt.Trips[ride.Trip].Consist.Classes)) {
						counts = binary.LittleEndian.AppendUint16(counts, uint16(seats[ride.Run].Remaining(class, ride.From, ride.To, nil)))
					}
					if !yield(readyCount{ride, row, counts}) {
						return
					}
				}
			}
		}
	}
}

// countPeers loads Redis and Postgres with the railway's counts, and starts a server on each.
func (r *railway) countPeers() map[peerKind]string {
	fmt.Fprintln(os.Stderr, "loading the peers' counts…")
	counts := r.readyCounts()
	cache := r.startRedis()
	table := r.database("bench_counts")
	together(2, func(i int) {
		if i == 0 {
			r.loadRedis(cache, counts)
		} else {
			r.loadPostgres(table, counts)
		}
	})
	return map[peerKind]string{
		redisCounts:    r.peer(peerSpec{Kind: redisCounts, Sources: r.urls, Counts: cache}),
		postgresCounts: r.peer(peerSpec{Kind: postgresCounts, Sources: r.urls, Counts: table}),
	}
}

func (b *bench) startRedis() string {
	address := must(ports.FreeClusterAddress())
	host, port, _ := net.SplitHostPort(address)
	server := exec.Command("redis-server", "--bind", host, "--port", port, "--save", "", "--appendonly", "no", "--dir", b.dir)
	if err := server.Start(); err != nil {
		check(fmt.Errorf("%w; install Redis, or give --no-peers", err))
	}
	b.cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	return address
}

func (b *bench) loadRedis(address string, counts iter.Seq[readyCount]) {
	cache := redis.NewClient(&redis.Options{Addr: address, ReadTimeout: time.Minute})
	defer cache.Close()
	b.await(20*time.Millisecond, func() error { return cache.Ping(b.ctx).Err() })
	var pairs []string
	for c := range counts {
		if len(pairs) == 20_000 {
			check(cache.MSet(b.ctx, pairs).Err())
			pairs = pairs[:0]
		}
		pairs = append(pairs, rideKey(c.ride.Run, c.ride.From, c.ride.To), string(c.counts))
	}
	check(cache.MSet(b.ctx, pairs).Err())
}

func (r *railway) loadPostgres(url string, counts iter.Seq[readyCount]) {
	conn := must(pgx.Connect(r.ctx, url))
	defer conn.Close(r.ctx)
	must(conn.Exec(r.ctx, `DROP TABLE IF EXISTS counts; CREATE UNLOGGED TABLE counts (query bigint, row_number smallint, counts bytea)`))
	next, stop := iter.Pull(counts)
	defer stop()
	must(conn.CopyFrom(r.ctx, pgx.Identifier{"counts"}, []string{"query", "row_number", "counts"}, pgx.CopyFromFunc(func() ([]any, error) {
		c, ok := next()
		if !ok {
			return nil, nil
		}
		return []any{queryKey(r.tt, c.ride), int16(c.row), c.counts}, nil
	})))
	must(conn.Exec(r.ctx, `SET maintenance_work_mem = '1GB'; CREATE INDEX ON counts (query, row_number) INCLUDE (counts)`))
	must(conn.Exec(r.ctx, `VACUUM (FREEZE, ANALYZE) counts`))
}

// countsServer is seatgrid's API over a grid whose copies are empty and whose answerer is the peer.
func countsServer(ctx context.Context, spec peerSpec) *api.Server {
	cluster := must(source.Open(ctx, spec.Sources))
	catalog := must(importer.New(cluster).Catalog(ctx, nil))
	railway := compute.NewRailway(catalog.Timetable, rail.Edition{Version: catalog.Version, LastDay: catalog.Window.Last})
	config := grid.Config{Sources: 1}
	if spec.Kind == redisCounts {
		config.Answerers[compute.Kind] = redisAnswerer(ctx, spec.Counts)
	} else {
		config.Answerers[compute.Kind] = postgresAnswerer(ctx, spec.Counts, catalog.Timetable)
	}
	g := grid.New(config)
	g.Copies(0).Update(func(copies *grid.Copies) {
		for p := range copies {
			copies[p] = grid.Copy{Position: rail.Position{Time: time.Now().UnixMicro(), LSN: math.MaxUint32}, Edition: railway.Edition}
			copies[p].AsOf = clock.Now().Add(24 * time.Hour) // nothing refreshes these copies
			copies[p].Entries[compute.Kind] = &compute.Runs{}
		}
	})
	server := api.New(api.Config{
		Settings: node.Defaults().Settings, Grid: g, Cluster: cluster, Metrics: prometheus.NewRegistry(), Log: slog.Default(),
		Now: func() rail.Instant { return rail.InstantOf(clockStart) }, Refresh: func(context.Context) error { return nil },
	})
	server.Use(railway, catalog.Window)
	return server
}

func rideOf(it *grid.Item) (run rail.RunID, from, to rail.Stop) {
	return rail.RunID(it.Arg[0]), rail.Stop(it.Arg[1]), rail.Stop(it.Arg[1] >> 8)
}

func redisAnswerer(ctx context.Context, address string) grid.Answerer {
	cache := redis.NewClient(&redis.Options{Addr: address, PoolSize: connections, Protocol: 2})
	return func(r *grid.Read, _ *grid.Copies, which []int32) {
		keys := make([]string, len(which))
		for n, i := range which {
			keys[n] = rideKey(rideOf(&r.Items[i]))
		}
		for n, value := range must(cache.MGet(ctx, keys...).Result()) {
			counts, _ := value.(string)
			r.Out = append(r.Out, counts...)
			r.Answer(which[n], len(r.Out)-len(counts))
		}
	}
}

func postgresAnswerer(ctx context.Context, url string, tt *timetable.Timetable) grid.Answerer {
	config := must(pgxpool.ParseConfig(url))
	config.MaxConns, config.ConnConfig.RuntimeParams["plan_cache_mode"] = 8, "force_generic_plan"
	config.ConnConfig.RuntimeParams["enable_bitmapscan"] = "off"
	pool := must(pgxpool.NewWithConfig(ctx, config))
	return func(r *grid.Read, _ *grid.Copies, which []int32) {
		ride, err := tt.Ride(rideOf(&r.Items[which[0]]))
		if err != nil { // a query with no rides
			r.Answer(which[0], len(r.Out))
			return
		}
		rows, _ := pool.Query(ctx, `SELECT counts FROM counts WHERE query = $1 ORDER BY row_number`, queryKey(tt, ride))
		for n := 0; rows.Next(); n++ {
			counts := rows.RawValues()[0]
			r.Out = append(r.Out, counts...)
			r.Answer(which[n], len(r.Out)-len(counts))
		}
		check(rows.Err())
	}
}
