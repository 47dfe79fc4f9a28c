package upgrade

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// passenger numbers a made-up person.
type passenger int

// document returns the JSON fields that identify the passenger.
func (p passenger) document() string {
	return fmt.Sprintf(`"id_type": "passport", "id_number": "EX%07d"`, p)
}

type order struct {
	ID      string
	Status  string
	Tickets []ticket
}

type ticket struct {
	ID     int64
	Status string
}

func leg(trip, date string, from, to int, class string) string {
	return fmt.Sprintf(`{"trip_id": %q, "service_date": %q, "from_stop": %d, "to_stop": %d, "class": %q}`, trip, date, from, to, class)
}

// acrossSources returns a journey whose first leg is sold in source 1, and its second in source 2.
func acrossSources(date string) string {
	return leg("morning", date, 1, 3, "second") + ", " + leg("onward", date, 1, 2, "second")
}

// newOrder returns the call that orders legs for a party, and waits for the outcome.
func newOrder(legs string, waitlist bool, party ...passenger) call {
	var people []string
	for _, p := range party {
		people = append(people, fmt.Sprintf(`{%s, "name": "Passenger %d"}`, p.document(), p))
	}
	body := fmt.Sprintf(`{"legs": [%s], "passengers": [%s], "waitlist": %t}`, legs, strings.Join(people, ", "), waitlist)
	return post("/v1/orders?wait=30s&consistent=true", "sales", body)
}

// requireOrder makes a call that returns an order, and requires the order's status.
func (r *railway) requireOrder(c call, status string) order {
	r.t.Helper()
	o := testcluster.Decode[order](r.t, r.send(r.t, c), http.StatusOK)
	require.Equal(r.t, status, o.Status, "%+v", c)
	return o
}

func (r *railway) hold(legs string, party ...passenger) order {
	r.t.Helper()
	return r.requireOrder(newOrder(legs, false, party...), "held")
}

func (r *railway) pay(id string) order {
	r.t.Helper()
	return r.requireOrder(post("/v1/orders/"+id+"/pay", "sales", ""), "paid")
}

func (r *railway) cancel(id string) {
	r.t.Helper()
	r.requireOrder(post("/v1/orders/"+id+"/cancel", "sales", ""), "cancelled")
}

func (r *railway) buy(legs string, party ...passenger) order {
	r.t.Helper()
	return r.pay(r.hold(legs, party...).ID)
}

// awaitOrder waits until an order and its tickets, of which it must have so many, all have a status.
func (r *railway) awaitOrder(id, status string, tickets int) (o order) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		o = testcluster.Decode[order](t, r.send(t, get("/v1/orders/"+id, "sales")), http.StatusOK)
		assert.Equal(t, status, o.Status)
		assert.Len(t, o.Tickets, tickets)
		for _, each := range o.Tickets {
			assert.Equal(t, status, each.Status)
		}
	}, testcluster.Patience, pollEvery)
	return o
}

// moveTicket collects, refunds or changes a ticket.
func (r *railway) moveTicket(t ticket, step, key, body string) {
	r.t.Helper()
	reply := r.send(r.t, post(fmt.Sprintf("/v1/tickets/%d/%s", t.ID, step), key, body))
	require.Equal(r.t, http.StatusOK, reply.Status, "%s", reply.Body)
}

// gate takes a passenger to a gate, and returns the reason for its verdict.
func (r *railway) gate(p passenger, station, direction string) string {
	r.t.Helper()
	body := fmt.Sprintf(`{%s, "station": %q, "direction": %q}`, p.document(), station, direction)
	reply := r.send(r.t, post("/v1/gates/check?consistent=true", "gate", body))
	return testcluster.Decode[struct{ Reason string }](r.t, reply, http.StatusOK).Reason
}

// windowSale returns the SQL with which a ticket window sells a second class seat in coach 2.
func windowSale(p passenger, trip, date string, seat, from, to int) string {
	return fmt.Sprintf(`
		INSERT INTO seatgrid.tickets (trip_id, service_date, class, coach, seat, from_stop, to_stop, id_type, id_number, name, fare_hundredths)
		VALUES ('%s', '%s', 'second', 2, %d, %d, %d, 'passport', 'EX%07d', 'Passenger %[6]d', 4550);`, trip, date, seat, from, to, p)
}
