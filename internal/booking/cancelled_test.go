package booking_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATicketOnACancelledRunBlocksNoOtherRide(t *testing.T) {
	r := start(t, 1, 2, "", nil)
	// G1 and G2 run at the same time, in different sources.
	day := r.newDay()
	withdrawn := leg{"G2", day, 1, 5, "second"}
	first := single(withdrawn)
	r.buy(first)
	second := body{Legs: []leg{{"G1", day, 1, 5, "second"}}, Passengers: first.Passengers}
	r.await(r.enqueue(second), "overlapping_ride")

	r.Exec(r.source(withdrawn).Number, `UPDATE seatgrid.runs SET status = 'cancelled' WHERE trip_id = 'G2' AND service_date = $1`, day)
	assert.Len(t, r.await(r.enqueue(second), "held").Tickets, 1)
	r.await(r.enqueue(second), "overlapping_ride") // the new ticket counts as any other
}
