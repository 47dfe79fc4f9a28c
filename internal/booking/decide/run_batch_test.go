package decide_test

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/seating"
)

func TestDecide(t *testing.T) {
	type lines = []string
	full := lines{"AC", "AC"}
	for name, c := range map[string]struct {
		train                    string // G1 unless given
		hour                     int
		cancelled                bool
		sold, waitlisted, queued lines
		want                     lines
	}{
		"first come, first served": {
			queued: lines{"AC li", "AC wu", "AC ma"},
			want:   lines{"li held [0]", "wu held [1]", "ma rejected sold_out"},
		},
		"one seat serves two rides that do not share a leg": {
			sold: lines{"AC"}, queued: lines{"AB li", "BC wu", "AB ma"},
			want: lines{"li held [1]", "wu held [1]", "ma rejected sold_out"},
		},
		"a party gets all its seats or none": {
			sold: lines{"AC"}, queued: lines{"AC li,wu", "AC ma"},
			want: lines{"li rejected sold_out", "ma held [1]"},
		},
		"a passenger gets one ride at a time": {
			queued: lines{"AB li", "AC li", "BC li"},
			want:   lines{"li held [0]", "li rejected overlapping_ride", "li held [0]"},
		},
		"the waitlist fills to its limit": {
			sold: full, waitlisted: lines{"AC li"}, queued: lines{"AC wu wait", "AC ma wait"},
			want: lines{"wu waitlisted", "ma rejected waitlist_full"},
		},
		"the waitlist goes before the queue": {
			sold: lines{"AC"}, waitlisted: lines{"AC li"}, queued: lines{"AC wu"},
			want: lines{"li held [1]", "wu rejected sold_out"},
		},
		"a waiting party that does not fit holds nobody up": {
			sold: lines{"AC"}, waitlisted: lines{"AC li,wu", "AC ma"},
			want: lines{"ma held [1]"},
		},
		"the waitlist closes by each ride's own departure": {
			hour: 6, sold: full, waitlisted: lines{"AC li"}, queued: lines{"AC wu wait", "BC ma wait"},
			want: lines{"li expired waitlist_closed", "wu rejected waitlist_closed", "ma waitlisted"},
		},
		"after the waitlist closes, a free seat goes to a new order": {
			hour: 6, waitlisted: lines{"AC li"}, queued: lines{"AC wu wait"},
			want: lines{"li expired waitlist_closed", "wu held [0]"},
		},
		"a ride is sold up to the second of its departure": {
			hour: 9, queued: lines{"AC li", "BC wu"},
			want: lines{"li rejected departed", "wu held [0]"},
		},
		"a cancelled run refuses everybody": {
			cancelled: true, waitlisted: lines{"AC li"}, queued: lines{"AC wu wait"},
			want: lines{"li rejected train_cancelled", "wu rejected train_cancelled"},
		},
		"nobody waits for a sale to open": {
			train: "Q5", hour: -17, queued: lines{"AC li wait"},
			want: lines{"li rejected not_on_sale"},
		},
		"a quota keeps its seat for the long ride": {
			train: "Q5", hour: -16, queued: lines{"AB li", "AB wu", "AC ma"},
			want: lines{"li held [0]", "wu rejected sold_out", "ma held [1]"},
		},
		"a released seat is for anybody": {
			train: "Q5", hour: -4, queued: lines{"AB li", "AB wu"},
			want: lines{"li held [0]", "wu held [1]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, train := newRailway(t), cmp.Or(c.train, "G1")
			tickets := r.tickets(train, c.sold...)
			tickets.Cancelled = c.cancelled
			batch := r.batch(tickets, r.orders(train, orderdb.Queued, c.queued...))
			batch.Waitlisted = r.orders(train, orderdb.Waitlisted, c.waitlisted...)
			batch.Conditions.Now = r.at(c.hour)
			assert.Equal(t, c.want, describe(decideAlone(batch)))
		})
	}
}

func TestAnOrderThatTheTimetableNoLongerFitsIsRejected(t *testing.T) {
	r := newRailway(t)
	for name, change := range map[string]func(*orderdb.Leg, *orderdb.RunTickets){
		"the run is gone":              func(_ *orderdb.Leg, run *orderdb.RunTickets) { run.Exists = false },
		"the class is gone":            func(leg *orderdb.Leg, _ *orderdb.RunTickets) { leg.Class = "first" },
		"the stop is gone":             func(leg *orderdb.Leg, _ *orderdb.RunTickets) { leg.To = 4 },
		"the stop has another station": func(leg *orderdb.Leg, _ *orderdb.RunTickets) { leg.To = 2 },
	} {
		tickets, orders := r.tickets("G1"), r.orders("G1", orderdb.Queued, "AC li")
		change(&orders[0].Legs[0], tickets)
		assert.Equal(t, []string{"li rejected timetable_changed"}, describe(decideAlone(r.batch(tickets, orders))), name)
	}
}

func TestRememberedSeatsAreUsedOnlyIfTheySeatEverybody(t *testing.T) {
	r := newRailway(t)
	withWaitlist := r.queue("G1", "AC li")
	withWaitlist.Waitlisted = r.orders("G1", orderdb.Waitlisted, "AC wu")
	afterImport := r.queue("G1", "AC li")
	afterImport.Conditions.Railway = newRailway(t).Railway
	neverLoaded := r.queue("G1", "AC li")
	neverLoaded.Stock = new(decide.Stock)
	for name, c := range map[string]struct {
		batch *decide.RunBatch
		want  bool
	}{
		"enough seats":    {r.queue("G1", "AC li", "AC wu"), true},
		"too few seats":   {r.queue("G1", "AC li", "AC wu,ma"), false},
		"a quota":         {r.queue("Q5", "AC li"), false},
		"a waitlist":      {withWaitlist, false},
		"a new timetable": {afterImport, false},
		"never loaded":    {neverLoaded, false},
	} {
		assert.Equal(t, c.want, c.batch.StockSuffices(), name)
	}
}

func TestTimeMovesAWaitlist(t *testing.T) {
	r := newRailway(t)
	for _, c := range []struct {
		train string
		hour  int
		want  bool
	}{
		{"G1", 5, false},
		{"G1", 6, true}, // the waitlist closes
		{"Q5", -5, false},
		{"Q5", -4, true}, // the quota releases its seat
	} {
		batch := r.batch(r.tickets(c.train, "AC", "AC"), r.orders(c.train, orderdb.Queued, "AB li wait"))
		batch.Conditions.Now = r.at(-10)
		require.Equal(t, []string{"li waitlisted"}, describe(decideAlone(batch)))
		assert.Equal(t, c.want, batch.Stock.WaitlistMayMove(r.Railway, batch.Run, r.at(c.hour)), "%s at hour %d", c.train, c.hour)
	}
}

func TestAnOrderThatNeedsALockedSeatWaits(t *testing.T) {
	r := newRailway(t)
	failed := r.queue("G1", "AC li")
	trial := failed.SeatTrial(decideAlone(failed))
	require.Equal(t, []orderdb.SeatRide{{Seat: 0, From: 1, To: 3}, {Seat: 1, From: 1, To: 3}}, trial.Rides)
	failed.Stock.AvoidSeats(trial, []bool{true, false})

	retry := r.queue("G1", "AC ma,xu", "AC li", "AC wu")
	retry.Stock = failed.Stock
	retry.Stock.Load(r.Railway, new(seating.Layouts), r.tickets("G1"))
	assert.Equal(t, []string{"li held [1]"}, describe(decideAlone(retry)), "those who wait hold up nobody, and are not told that it is sold out")
	assert.True(t, retry.AwaitsLocks())
}
