package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/api"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

type passenger struct {
	Type   string `json:"id_type"`
	Number string `json:"id_number"`
	Name   string `json:"name,omitempty"`
}

func passengerOf(n int) passenger {
	document, _ := simulate.Passenger(n)
	return passenger{Type: document.Type, Number: document.Number}
}

type ticket struct {
	ID          rail.TicketID `json:"id"`
	TripID      string        `json:"trip_id"`
	ServiceDate string        `json:"service_date"`
	Class       string        `json:"class"`
	Coach       int           `json:"coach"`
	Seat        int           `json:"seat"`
	FromStop    int           `json:"from_stop"`
	ToStop      int           `json:"to_stop"`
	Status      string        `json:"status"`
}

type tickets struct {
	Tickets []ticket `json:"tickets"`
}

func (r *railway) lookups(n int) (requests []request) {
	for range n {
		requests = append(requests, request{path: "/v1/tickets/lookup", key: r.key, body: must(json.Marshal(passengerOf(r.random.IntN(r.passengers()))))})
	}
	return requests
}

func (b *bench) lookup() {
	r := b.railway(sources, 2*b.Tickets)
	r.exec(`CREATE INDEX IF NOT EXISTS bench_documents ON seatgrid.tickets (id_number)`)
	c := r.serve(1).settled()
	requests := r.lookups(drawn)
	q := &race{cluster: c, peers: map[peerKind]string{
		ceiling:        b.peer(peerSpec{Kind: ceiling, Size: b.meanSize(c.bases()[0], requests, http.StatusOK)}),
		postgresLookup: b.peer(peerSpec{Kind: postgresLookup, Sources: r.urls}),
	}}
	for _, request := range requests[:checked] {
		var answers [2]tickets
		for i, base := range []string{c.bases()[0], q.peers[postgresLookup]} {
			check(json.Unmarshal(must(request.send(b.ctx, base, http.StatusOK)), &answers[i]))
			slices.SortFunc(answers[i].Tickets, func(a, b ticket) int { return int(a.ID - b.ID) })
		}
		if !slices.Equal(answers[0].Tickets, answers[1].Tickets) {
			check(fmt.Errorf("a lookup gave %v, and SQL gives %v", answers[0], answers[1]))
		}
	}
	l := b.load(requests)
	l.rate(q.peers[postgresLookup])
	q.against(fmt.Sprintf("lookup on one node, %d tickets in %d sources: requests/s", r.tickets, sources), l.rate, ceiling, postgresLookup)
}

// lookupBySQL asks every source at once, by an index on the document.
func lookupBySQL(ctx context.Context, spec peerSpec) gin.HandlerFunc {
	cluster := must(source.Open(ctx, spec.Sources))
	return func(c *gin.Context) {
		var who passenger
		check(c.ShouldBindJSON(&who))
		found := make([][]ticket, len(cluster.Sources))
		together(len(found), func(i int) {
			rows, _ := cluster.Sources[i].Pool.Query(ctx, `
				SELECT id, trip_id, service_date, class, coach, seat, from_stop, to_stop, status FROM seatgrid.tickets
				WHERE id_number = $1 AND id_type = $2 AND status <> ALL ('{cancelled,expired,refunded,changed}')`, who.Number, who.Type)
			found[i] = must(pgx.CollectRows(rows, func(row pgx.CollectableRow) (t ticket, err error) {
				var day time.Time
				err = row.Scan(&t.ID, &t.TripID, &day, &t.Class, &t.Coach, &t.Seat, &t.FromStop, &t.ToStop, &t.Status)
				t.ServiceDate = day.Format(time.DateOnly)
				return t, err
			}))
		})
		api.Send(c, http.StatusOK, must(json.Marshal(tickets{slices.Concat(found...)})))
	}
}
