package decide_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/booking/decide"
	"github.com/seatgrid/seatgrid/internal/rail"
)

func TestAPassengersTicketsAreInTheWay(t *testing.T) {
	const ticket rail.TicketID = 7
	r := newRailway(t)
	for name, c := range map[string]struct {
		holder, train string
		replaces      rail.TicketID
		want          string
	}{
		"at the same time":             {holder: "li", train: "G2", want: "li rejected overlapping_ride"},
		"for anybody in the party":     {holder: "wu", train: "G2", want: "li rejected overlapping_ride"},
		"not if it leaves on arrival":  {holder: "li", train: "G3", want: "li held [0 1]"},
		"not if the order replaces it": {holder: "li", train: "G2", replaces: ticket, want: "li held [0 1]"},
		"if it replaces another":       {holder: "li", train: "G2", replaces: ticket + 1, want: "li rejected overlapping_ride"},
	} {
		batch := r.queue("G1", "AC li,wu")
		if c.replaces != 0 {
			batch.Queued[0].Replaces = &c.replaces
		}
		claim := new(decide.Claims).Open()
		batch.Claim(claim)
		claim.AddTicket(passenger(c.holder), ticket, r.ride(c.train, "AC"))
		assert.Equal(t, []string{c.want}, describe(batch.Decide(nil, claim)), name)
	}
}

func TestTwoBatchesTakeTurnsWithOnePassenger(t *testing.T) {
	r := newRailway(t)
	var claims decide.Claims
	first, firstClaim := r.queue("G1", "AC li"), claims.Open()
	first.Claim(firstClaim)

	second, secondClaim := r.queue("G2", "AB wu", "BC li", "AB ma"), claims.Open()
	second.Claim(secondClaim)
	assert.True(t, second.Blocked())
	assert.Equal(t, []string{"wu held [0]"}, describe(second.Decide(nil, secondClaim)), "ma must not overtake li")
	secondClaim.Release()

	later, laterClaim := r.queue("G3", "AC li"), claims.Open()
	later.Claim(laterClaim)
	assert.False(t, later.Blocked(), "a claim lasts only for the time of its ride")
	laterClaim.Release()

	require.Equal(t, []string{"li held [0]"}, describe(first.Decide(nil, firstClaim)))
	firstClaim.Release()

	retry, retryClaim := r.queue("G2", "BC li"), claims.Open()
	retry.Claim(retryClaim)
	retryClaim.AddSales(firstClaim.Sales())
	assert.Equal(t, []string{"li rejected overlapping_ride"}, describe(retry.Decide(nil, retryClaim)))
}

func TestABatchGivesWayToAnotherSourcesClaim(t *testing.T) {
	r := newRailway(t)
	theirs := new(decide.Claims).Open()
	r.queue("G1", "AC li").Claim(theirs)

	later := new(decide.Claims).Open()
	r.queue("G3", "AC li").Claim(later)
	assert.False(t, later.ClashesWith(theirs.Rides()))

	batch, ours := r.queue("G2", "AB wu", "BC li", "AB ma"), new(decide.Claims).Open()
	batch.Claim(ours)
	require.True(t, ours.ClashesWith(theirs.Rides()))
	ours.GiveWayTo(theirs.Rides())
	assert.Equal(t, []string{"wu held [0]"}, describe(batch.Decide(nil, ours)))
	assert.True(t, batch.Blocked())
}
