package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/booking"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const maxWait = 30 * time.Second

// intake is a request for seats on its way to a queue.
type intake struct {
	orderBody
	parameters
	// id has yet to be given a source.
	id    orderdb.OrderID
	keyed bool
	wait  time.Duration
	// old is the ticket that a change replaces.
	old *orderdb.OwnedTicket
}

// waitParameter reads how long a reply may wait for the allocator.
func waitParameter(c *gin.Context, fallback time.Duration) (time.Duration, error) {
	if c.Request.URL.RawQuery == "" || c.Query("wait") == "" {
		return fallback, nil
	}
	wait, err := time.ParseDuration(c.Query("wait"))
	if err != nil || wait < 0 {
		return 0, badRequest("wait takes a duration such as 5s")
	}
	return min(wait, maxWait), nil
}

func (s *Server) startIntake(c *gin.Context, in *intake, wait time.Duration) (err error) {
	key, keyErr := idempotencyKey(c)
	caller, _ := s.caller(c)
	in.id, in.keyed = booking.IDFor(caller.Hash, key), key != ""
	in.wait, err = waitParameter(c, wait)
	return cmp.Or(keyErr, err, s.parse(c, &in.parameters))
}

// documents hashes the party. A change keeps its ticket's passenger, even if that is nobody.
func (s *Server) documents(in *intake) (orderdb.Documents, error) {
	var documents orderdb.Documents
	for i := range in.Passengers {
		hash := s.documentKey.Hash(in.Passengers[i].document())
		for j := range i {
			if documents.At(j) == hash {
				return nil, badRequest(fmt.Sprintf("passengers[%d] has the same document as passengers[%d]", i, j))
			}
		}
		documents = append(documents, hash[:]...)
	}
	return documents, nil
}

// fingerprint is the same for two bodies that ask for the same.
func (in *intake) fingerprint(documents orderdb.Documents) int64 {
	text := make([]byte, 0, 256)
	add := func(field string) { text = append(binary.AppendUvarint(text, uint64(len(field))), field...) }
	for _, leg := range in.Legs {
		day, _ := rail.ParseDate(leg.ServiceDate)
		text = binary.AppendVarint(append(text, 'L', byte(leg.From), byte(leg.To)), int64(day))
		add(leg.TripID)
		add(strings.ToLower(strings.TrimSpace(leg.Class)))
	}
	for i, p := range in.Passengers {
		hash := documents.At(i)
		text = append(append(text, 'P'), hash[:]...)
		add(p.Name)
		add(string(p.Wish))
	}
	if in.Waitlist {
		text = append(text, 'W')
	}
	if in.old != nil {
		text = binary.AppendVarint(append(text, 'R'), int64(in.old.ID))
	}
	sum := sha256.Sum256(text)
	return int64(binary.LittleEndian.Uint64(sum[:]))
}

// refusal is a 409 whose code is the reason that an order would be rejected for.
func refusal(reason orderdb.Reason, detail string) *Problem {
	return problem(http.StatusConflict, string(reason), detail)
}

// findRide places one leg of an order in the timetable.
func (r *reading) findRide(i int, leg *orderLeg) (ride timetable.Ride, class rail.Class, err error) {
	if leg.TripID == "" {
		return ride, 0, badRequest(fmt.Sprintf("legs[%d]: give trip_id, service_date, from_stop, to_stop and class", i))
	}
	run, trip, err := r.findRun(leg.TripID, leg.ServiceDate)
	if err != nil {
		return ride, 0, err
	}
	if ride, err = r.Ride(run, leg.From, leg.To); err != nil {
		return ride, 0, badRequest(fmt.Sprintf("legs[%d]: %v", i, err))
	}
	class, ok := trip.Consist.Class(leg.Class)
	if !ok {
		p := badRequest("")
		for _, class := range trip.Consist.Classes {
			p.Candidates = append(p.Candidates, class.Name)
		}
		p.Detail = fmt.Sprintf("legs[%d]: the classes of train %s are %s", i, trip.Train, strings.Join(p.Candidates, ", "))
		return ride, 0, p
	}
	if ride.Departs < r.now {
		return ride, 0, refusal(orderdb.Departed, fmt.Sprintf("train %s has left stop %d", trip.Train, leg.From))
	}
	if trip.Withdrawn {
		return ride, 0, refusal(orderdb.NotOnSale, fmt.Sprintf("train %s of %s is no longer in the timetable", trip.Train, run.Date()))
	}
	if opens, timed := r.SaleOpens(trip, run.Date()); timed && r.now < opens {
		return ride, 0, refusal(orderdb.NotOnSale, fmt.Sprintf("train %s of %s goes on sale at %s", trip.Train, run.Date(), localTime(r.Local(ride.FromStation, opens))))
	}
	return ride, class, nil
}

// door returns an order's legs, and an error if the grid shows that it cannot succeed. A grid that
// cannot answer refuses nobody: the allocator has the last word.
func (s *Server) door(ctx context.Context, in *intake) (legs []orderdb.Leg, err error) {
	w := getWork()
	defer w.release()
	err = s.read(ctx, &in.parameters, func(r reading) error {
		var classes [booking.MaxLegs]rail.Class
		w.rides, legs = w.rides[:0], legs[:0]
		for i := range in.Legs {
			ride, class, err := r.findRide(i, &in.Legs[i].orderLeg)
			if err != nil {
				return err
			}
			for j, other := range w.rides {
				if ride.Departs < other.Arrives && other.Departs < ride.Arrives {
					return badRequest(fmt.Sprintf("legs[%d] and legs[%d] overlap in time", j, i))
				}
			}
			w.rides, classes[i], legs = append(w.rides, ride), class, append(legs, booking.NewLeg(r.Timetable, &ride, class))
		}
		if err := s.count(ctx, &r, w, w.rides); errors.Is(err, grid.ErrOutdated) {
			return err
		} else if err != nil {
			return ctx.Err()
		}
		for i := range w.rides {
			switch train, remaining := r.Trips[w.rides[i].Trip].Train, w.count.Remaining(i); {
			case remaining.Cancelled():
				return refusal(orderdb.TrainCancelled, "train "+train+" is cancelled")
			case remaining.Of(classes[i]) >= len(in.Passengers):
			case !in.Waitlist:
				return refusal(orderdb.SoldOut, "train "+train+" has too few "+legs[i].Class+" seats left for this ride")
			case w.rides[i].Departs <= r.now.Add(s.settings.Load().WaitlistCutoff):
				return refusal(orderdb.WaitlistClosed, "train "+train+" is sold out, and leaves too soon for the waitlist")
			}
		}
		return nil
	})
	return legs, err
}

// enqueue returns the order of a request: the one it had before, or a new one. veto, if not nil,
// refuses a new one.
func (s *Server) enqueue(ctx context.Context, in *intake, veto error) (*orderdb.Order, error) {
	documents, err := s.documents(in)
	if err != nil {
		return nil, err
	}
	office := s.config.Booking
	same := func(order *orderdb.Order) (*orderdb.Order, error) {
		if order.Fingerprint != in.fingerprint(documents) {
			return nil, booking.ErrKeyReused
		}
		return order, nil
	}
	if in.keyed {
		if earlier, err := office.FindDuplicate(ctx, in.id); err != nil {
			return nil, err
		} else if earlier != nil {
			return same(earlier)
		}
	}
	legs, err := s.door(ctx, in)
	var home rail.Source
	if in.old != nil {
		home = in.old.Source // so that one commit ends the old ticket and completes the change
	} else if len(legs) > 0 {
		home = legs[0].Source
	}
	if err = cmp.Or(veto, err); err == nil {
		err = s.limitPassengers(documents)
	}
	if err != nil {
		if !in.keyed {
			return nil, err
		}
		earlier, failure := office.RecheckDuplicate(ctx, in.id, home)
		if earlier == nil {
			return nil, cmp.Or(failure, err)
		}
		return same(earlier)
	}
	entry := &orderdb.Entry{ID: in.id.In(home), Fingerprint: in.fingerprint(documents), Documents: documents}
	entry.Legs, entry.Waitlist = legs, in.Waitlist
	if in.old != nil {
		entry.Replaces = &in.old.ID
	}
	wishes := slices.ContainsFunc(in.Passengers, func(p orderPassenger) bool { return p.Wish != "" })
	for _, p := range in.Passengers {
		document := p.document().Normal()
		if entry.Passengers = append(entry.Passengers, document.Type, document.Number, p.Name); wishes {
			entry.Wishes = append(entry.Wishes, p.Wish)
		}
	}
	return office.Place(ctx, entry)
}

// decided is enqueue, and the wait that the caller asked for.
func (s *Server) decided(ctx context.Context, in *intake, veto error) (*orderdb.Order, error) {
	order, err := s.enqueue(ctx, in, veto)
	if err != nil || order.Status != orderdb.OrderQueued || in.wait == 0 {
		return order, err
	}
	if later, err := s.config.Booking.Await(ctx, order.ID, in.wait); err == nil {
		return later, nil
	}
	return order, nil // it is queued, whatever has failed since
}
