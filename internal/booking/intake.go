package booking

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"hash/crc32"
	"sync"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// ErrKeyReused refuses a second request under one Idempotency-Key.
var ErrKeyReused = errors.New("this Idempotency-Key was used for another request; give each order its own")

// IDFor names the order of a request, but for its source. Each API key has its own Idempotency-Keys.
func IDFor(caller state.KeyHash, idempotencyKey string) (id orderdb.OrderID) {
	if idempotencyKey == "" {
		return newID()
	}
	var scratch [96]byte
	sum := sha256.Sum256(append(append(scratch[:0], caller[:]...), idempotencyKey...))
	copy(id[1:len(id)-1], sum[:])
	return id
}

func newID() (id orderdb.OrderID) {
	rand.Read(id[1 : len(id)-1])
	return id
}

// NewLeg describes a ride for an order.
func NewLeg(tt *timetable.Timetable, ride *timetable.Ride, class rail.Class) orderdb.Leg {
	return orderdb.Leg{
		Run: ride.Run, Source: ride.Source, From: ride.From, To: ride.To,
		Class: tt.Trips[ride.Trip].Consist.Classes[class].Name, Stations: stationsOf(tt, ride),
	}
}

func stationsOf(tt *timetable.Timetable, ride *timetable.Ride) uint32 {
	return crc32.ChecksumIEEE([]byte(tt.Stations[ride.FromStation].ID + "\x00" + tt.Stations[ride.ToStation].ID))
}

// FindDuplicate returns the order that an id from IDFor already has, or nil. It asks Postgres only if
// there probably is one.
func (o *Service) FindDuplicate(ctx context.Context, id orderdb.OrderID) (*orderdb.Order, error) {
	return o.earlier(ctx, id, func(s *counter) bool { return o.seen.mayHave(id.In(s.Number)) })
}

// RecheckDuplicate is a second look before a refusal. The order may have come since Earlier, and a
// starting office has yet to read the recent orders of home.
func (o *Service) RecheckDuplicate(ctx context.Context, id orderdb.OrderID, home rail.Source) (*orderdb.Order, error) {
	return o.earlier(ctx, id, func(s *counter) bool {
		return s.Number == home && !s.recalled.Load() || o.seen.mayHave(id.In(s.Number))
	})
}

func (o *Service) earlier(ctx context.Context, id orderdb.OrderID, ask func(*counter) bool) (*orderdb.Order, error) {
	var failure error
	for _, source := range o.sources {
		if !ask(source) {
			continue
		}
		order, err := o.Order(ctx, id.In(source.Number))
		if err == nil {
			return order, nil
		}
		if !errors.Is(err, ErrNoOrder) {
			failure = err
		}
	}
	return nil, failure
}

// Place appends an order durably. If its id is taken, it returns the order that has it.
func (o *Service) Place(ctx context.Context, entry *orderdb.Entry) (*orderdb.Order, error) {
	appended, err := o.sources[entry.ID.Source()].appends.call(ctx, entry)
	if err != nil {
		return nil, err
	}
	if appended.Repeat {
		order, err := o.Order(ctx, entry.ID)
		switch {
		case errors.Is(err, ErrNoOrder): // its twin in the same group was refused
			return nil, ErrQueueFull
		case err == nil && order.Fingerprint != entry.Fingerprint:
			return nil, ErrKeyReused
		}
		return order, err
	}
	if appended.Place == 0 {
		return nil, ErrQueueFull
	}
	order := &orderdb.Order{Entry: *entry, Status: orderdb.OrderQueued, Place: appended.Place, CreatedAt: appended.At}
	if entry.IsHead() {
		// The head is durable, so the allocator appends any part that fails here.
		ctx, cancel := context.WithTimeout(ctx, sourcePatience)
		defer cancel()
		var parts sync.WaitGroup
		for leg := range entry.Legs {
			parts.Go(func() {
				if place, err := o.appendPart(ctx, entry, leg); err == nil && leg == 0 {
					order.Place = max(place, 1)
				}
			})
		}
		parts.Wait()
	}
	return order, nil
}

func (o *Service) appendPart(ctx context.Context, head *orderdb.Entry, leg int) (place int, err error) {
	part := partEntry(head, leg)
	appended, err := o.sources[part.ID.Source()].appends.call(ctx, &part)
	return appended.Place, err
}

func partEntry(head *orderdb.Entry, leg int) orderdb.Entry {
	part := *head
	part.ID, part.Legs = partID(head, leg), head.Legs[leg:leg+1]
	return part
}

func partID(head *orderdb.Entry, leg int) orderdb.OrderID {
	return head.ID.Part(leg, head.Legs[leg].Source)
}

// appendGroup names its orders to every office first: once one is committed, it may take the last
// seat, and its retry may reach any of them.
func (o *Service) appendGroup(ctx context.Context, source *source.DB, entries []*orderdb.Entry) ([]orderdb.Appended, error) {
	news := Notice{Coming: make([]orderdb.OrderID, len(entries))}
	for i, entry := range entries {
		news.Coming[i] = entry.ID
	}
	o.ApplyRemote(news)
	o.config.Tell(ctx, news)
	results, err := orderdb.In(source).AppendOrders(ctx, entries, o.settings.Load().QueueLimit)
	o.spread(1 << source.Number)
	accepted := 0
	for i, result := range results {
		if result.Place > 0 && !entries[i].ID.IsPart() {
			accepted++
		}
	}
	o.metrics.accepted.Add(float64(accepted))
	return results, err
}
