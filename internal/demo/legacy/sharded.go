package legacy

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	shardsPerDatabase = 16
	// firstShardedID makes keys too large for a float64 to hold, as generated ids often are.
	firstShardedID = 1 << 62
)

var stateCodes = map[rail.Status]int16{rail.Held: 0, rail.Paid: 10, rail.Entered: 20, rail.Refunded: 30, rail.Expired: 40}

// shardedTables names a ride as a passenger would: by train number, boarding date and station names.
type shardedTables struct {
	tt *timetable.Timetable
	// tripsCalled counts the trips that go by each train number.
	tripsCalled map[string]int
}

func newShardedTables(tt *timetable.Timetable) shardedTables {
	s := shardedTables{tt: tt, tripsCalled: map[string]int{}}
	for i := range tt.Trips {
		for number := range strings.SplitSeq(tt.Trips[i].Train, "/") {
			s.tripsCalled[number]++
		}
	}
	return s
}

func inShard(sql string, shard int) string {
	return strings.ReplaceAll(sql, "{shard}", strconv.Itoa(shard))
}

// inEveryShard repeats sql for each shard.
func inEveryShard(sql, separator string) string {
	parts := make([]string, shardsPerDatabase)
	for shard := range parts {
		parts[shard] = inShard(sql, shard)
	}
	return strings.Join(parts, separator)
}

func (shardedTables) schema() string {
	return "CREATE SCHEMA app;\n" + inEveryShard(Sharded.file("schema.sql"), "")
}

func (shardedTables) shards() int { return shardsPerDatabase }

func (shardedTables) key(t *ticket) string { return strconv.FormatInt(firstShardedID+t.id, 10) }

// trainNumber returns the number that a trip sets out with.
func trainNumber(trip *timetable.Trip) string {
	number, _, _ := strings.Cut(trip.Train, "/")
	return number
}

func (s shardedTables) stationName(trip *timetable.Trip, stop rail.Stop) string {
	return s.tt.Stations[trip.Calls[stop-1].Station].Name
}

func (s shardedTables) boardingDate(r ride) time.Time {
	return s.tt.Today(r.trip.Calls[r.From-1].Station, s.tt.Departs(r.trip, r.Run.Date(), r.From)).UTC()
}

// stopsNamed returns the stops of a trip that lead from one station to another. It reports false
// unless there is exactly one such pair.
func (s shardedTables) stopsNamed(trip *timetable.Trip, fromName, toName string) (from, to rail.Stop, ok bool) {
	pairs := 0
	for a := 1; a < len(trip.Calls); a++ {
		if s.stationName(trip, rail.Stop(a)) != fromName {
			continue
		}
		for b := a + 1; b <= len(trip.Calls); b++ {
			if s.stationName(trip, rail.Stop(b)) == toName {
				from, to = rail.Stop(a), rail.Stop(b)
				pairs++
			}
		}
	}
	return from, to, pairs == 1
}

func (s shardedTables) canName(r ride) bool {
	_, _, unique := s.stopsNamed(r.trip, s.stationName(r.trip, r.From), s.stationName(r.trip, r.To))
	return unique && s.tripsCalled[trainNumber(r.trip)] == 1
}

// orderColumns holds rows of app.orders, column by column.
type orderColumns struct {
	id, buyer       []int64
	train, from, to []string
	date            []time.Time
	closed          []bool
}

const orderRows = `unnest($1::bigint[], $2::bigint[], $3::text[], $4::date[], $5::text[], $6::text[], $7::boolean[])`

// orderArguments returns the arguments of orderRows.
func (s shardedTables) orderArguments(orders ...*order) []any {
	var c orderColumns
	for _, o := range orders {
		c.id = append(c.id, firstShardedID+o.id)
		c.buyer = append(c.buyer, int64(o.buyer))
		c.train = append(c.train, trainNumber(o.trip))
		c.date = append(c.date, s.boardingDate(o.ride))
		c.from = append(c.from, s.stationName(o.trip, o.From))
		c.to = append(c.to, s.stationName(o.trip, o.To))
		c.closed = append(c.closed, o.closed)
	}
	return []any{c.id, c.buyer, c.train, c.date, c.from, c.to, c.closed}
}

// itemColumns holds rows of app.item, column by column.
type itemColumns struct {
	id, order, price           []int64
	class, document, passenger []string
	car                        []*int
	place                      []*string
	state, idKind              []int16
	deleted                    []bool
}

const itemRows = `unnest($1::bigint[], $2::bigint[], $3::text[], $4::int[], $5::text[], $6::smallint[], $7::smallint[],
	$8::text[], $9::text[], $10::bigint[], $11::boolean[])`

// itemArguments returns the arguments of itemRows.
func itemArguments(tickets ...*ticket) []any {
	const pricePerLeg = 35
	var c itemColumns
	for _, t := range tickets {
		class, place, numbered := t.place()
		var car *int
		var label *string
		if numbered {
			car, label = &place.Coach, new(strconv.Itoa(place.Number))
		}
		if place.Letter != "" {
			label = new(fmt.Sprintf("%02d%s", place.Row, place.Letter))
		}
		document, name := simulate.Passenger(t.passenger)
		idKind := int16(1)
		if document.Type != rail.Resident {
			idKind = 2
		}
		c.id = append(c.id, firstShardedID+t.id)
		c.order = append(c.order, firstShardedID+t.order.id)
		c.class = append(c.class, class)
		c.car = append(c.car, car)
		c.place = append(c.place, label)
		c.state = append(c.state, stateCodes[t.status])
		c.idKind = append(c.idKind, idKind)
		c.document = append(c.document, document.Number)
		c.passenger = append(c.passenger, name)
		c.price = append(c.price, pricePerLeg*int64(t.order.To-t.order.From))
		c.deleted = append(c.deleted, t.hidden)
	}
	return []any{c.id, c.order, c.class, c.car, c.place, c.state, c.idKind, c.document, c.passenger, c.price, c.deleted}
}

func (s shardedTables) insert(batch *pgx.Batch, orders []*order) {
	shard := orders[0].shard
	batch.Queue(inShard(`INSERT INTO app.orders_{shard} SELECT * FROM `+orderRows, shard), s.orderArguments(orders...)...)
	batch.Queue(inShard(`INSERT INTO app.item_{shard} SELECT * FROM `+itemRows, shard), itemArguments(ticketsOf(orders)...)...)
}

func (s shardedTables) updateOrder(batch *pgx.Batch, o *order) {
	batch.Queue(inShard(`
		UPDATE app.orders_{shard} SET (id, buyer, train_no, ride_date, from_name, to_name, closed) = (SELECT * FROM `+orderRows+`)
		WHERE id = ($1::bigint[])[1]`, o.shard), s.orderArguments(o)...)
}

func (shardedTables) updateTicket(batch *pgx.Batch, t *ticket) {
	batch.Queue(inShard(`
		UPDATE app.item_{shard} SET (id, order_id, class_name, car, place, state, id_kind, document, passenger, price, deleted) =
			(SELECT * FROM `+itemRows+`)
		WHERE id = ($1::bigint[])[1]`, t.order.shard), itemArguments(t)...)
}

func (shardedTables) deleteTicket(batch *pgx.Batch, t *ticket) {
	batch.Queue(inShard(`DELETE FROM app.item_{shard} WHERE id = $1`, t.order.shard), firstShardedID+t.id)
}

var shardedClaims = inEveryShard(`
	SELECT o.train_no, o.ride_date, o.from_name, o.to_name, i.class_name, concat(i.car, ' ', i.place)
	FROM app.orders_{shard} o JOIN app.item_{shard} i ON i.order_id = o.id
	WHERE o.train_no = ANY ($1) AND NOT o.closed AND NOT i.deleted AND i.state IN (0, 10, 20)`, " UNION ALL ")

func (s shardedTables) claims(ctx context.Context, db *pgxpool.Pool, runs map[rail.RunID]*timetable.Trip) ([]Claim, error) {
	runsOf := map[string][]rail.RunID{}
	var trains []string
	for run, trip := range runs {
		train := trainNumber(trip)
		runsOf[train] = append(runsOf[train], run)
		trains = append(trains, train)
	}
	var claims []Claim
	var c Claim
	var train, fromName, toName string
	var date time.Time
	rows, _ := db.Query(ctx, shardedClaims, trains)
	_, err := pgx.ForEachRow(rows, []any{&train, &date, &fromName, &toName, &c.class, &c.seat}, func() error {
		for _, run := range runsOf[train] {
			from, to, found := s.stopsNamed(runs[run], fromName, toName)
			c.Ride = Ride{run, from, to}
			if found && s.boardingDate(ride{c.Ride, runs[run]}).Equal(date) {
				claims = append(claims, c)
			}
		}
		return nil
	})
	return claims, err
}
