package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// MaxBatchQueries bounds one batch.
	MaxBatchQueries = 5000
	// MaxBatchRows bounds its answer at about 30 MB.
	MaxBatchRows = 1_000_000
	// roundRides is how many rides are counted at once: enough to share a call, few enough to stay in cache.
	roundRides = 1024
)

// asked is one query of a round.
type asked struct {
	*query
	date    rail.Date
	end     int // of its rides
	problem *Problem
}

func (s *Server) batch(c *gin.Context) error {
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	var request struct {
		Queries []query `json:"queries"`
	}
	if err := readJSON(c, MaxBatchBytes, &request); err != nil {
		return err
	}
	switch n := len(request.Queries); {
	case n == 0:
		return badRequest(`give "queries", a list of {"from", "to", "date"}`)
	case n > MaxBatchQueries:
		return problem(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("%d queries are more than the limit of %d in a batch", n, MaxBatchQueries))
	}
	w, ctx := getWork(), c.Request.Context()
	defer w.release()
	if err := s.read(ctx, &p, func(r reading) error { return s.answerBatch(ctx, &r, w, request.Queries) }); err != nil {
		return err
	}
	Send(c, http.StatusOK, w.body)
	return nil
}

func (s *Server) answerBatch(ctx context.Context, r *reading, w *work, queries []query) error {
	var (
		stamp grid.Stamp
		round []asked
		total int
	)
	w.body, w.rides = append(w.body[:0], `{"results":[`...), w.rides[:0]
	for i := range queries {
		a := asked{query: &queries[i]}
		if t, err := r.resolve(a.query); err != nil {
			a.problem = s.problemOf(err)
		} else {
			a.date, w.rides = t.date, r.appendRides(w.rides, a.query, t)
		}
		a.end = len(w.rides)
		if round = append(round, a); len(w.rides) < roundRides && i < len(queries)-1 {
			continue
		}
		if total += len(w.rides); total > MaxBatchRows {
			return problem(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the answer has more than the limit of %d rows; send fewer queries", MaxBatchRows))
		}
		if err := s.count(ctx, r, w, w.rides); err != nil {
			return err
		}
		stamp.Include(&w.count.Stamp)
		r.appendResults(w, round)
		round, w.rides = round[:0], w.rides[:0]
	}
	b := append(append(w.body, `],"classes":`...), r.classLists...)
	brace := len(b)
	b = append(s.appendStamp(b, &stamp), '}')
	b[brace], w.body = ',', b
	return nil
}

// appendResults writes each train as [trip_id, nights, from_stop, to_stop, class list, counts…].
func (e *edition) appendResults(w *work, round []asked) {
	b, i := w.body, 0
	for _, a := range round {
		if b = appendComma(b); a.problem != nil {
			b = append(append(append(b, `{"error":`...), mustJSON(a.problem)...), '}')
			continue
		}
		b = append(b, `{"trains":[`...)
		for ; i < a.end; i++ {
			ride, remaining := &w.rides[i], w.count.Remaining(i)
			if remaining.Cancelled() {
				continue
			}
			trip := &e.trips[ride.Trip]
			b = append(e.appendTrip(append(appendComma(b), '[', '"'), trip, true), '"', ',')
			b = append(appendInt(b, int(a.date-ride.Run.Date())), ',')
			b = append(appendInt(b, int(ride.From)), ',')
			b = append(appendInt(b, int(ride.To)), ',')
			b = appendInt(b, int(trip.consist))
			for class := range rail.Class(remaining.Classes()) {
				b = appendInt(append(b, ','), remaining.Of(class))
			}
			b = append(b, ']')
		}
		b = append(b, ']', '}')
	}
	w.body = b
}
