package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatgrid/seatgrid/api/limit"
	"github.com/seatgrid/seatgrid/api/render"
	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// MaxBatchQueries bounds one batch.
	MaxBatchQueries = 5000
	// maxBatchRows bounds its answer at about 30 MB.
	maxBatchRows = 1_000_000
	// ridesPerRound is how many rides are counted at once: enough to share a call between nodes, and
	// few enough to stay in the CPU's cache.
	ridesPerRound = 1024
	// largeBatch is the number of queries from which an answer is likely to outgrow a pooled buffer.
	largeBatch = 500
	// bytesPerQuery is about the memory that a decoded query takes.
	bytesPerQuery = 128
)

// batchQueries stops decoding at the limit. A body of empty queries would otherwise take thirty times its size.
type batchQueries []wire.Query

func (queries *batchQueries) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		return json.UnmarshalDecode(decoder, (*[]wire.Query)(queries)) // null, or an error that says what is wrong
	}
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for n := 0; decoder.PeekKind() != ']'; n++ {
		if n == MaxBatchQueries {
			return problem(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("there are more queries than the limit of %d in a batch", MaxBatchQueries))
		}
		*queries = append(*queries, wire.Query{})
		if err := json.UnmarshalDecode(decoder, &(*queries)[n]); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

// pendingQuery is a query of a batch that waits for its round to be counted.
type pendingQuery struct {
	date rail.Date
	// ridesEnd is where its rides end among those of the round. They start where the query before it ends.
	ridesEnd int
	// problem is set if the query is bad. It then has no rides, and the rest of the batch is still answered.
	problem *Problem
}

func (s *Server) batch(c *gin.Context) error {
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	var request struct {
		Queries batchQueries `json:"queries"`
	}
	if err := readJSON(c, MaxBatchBytes, &request); err != nil {
		return err
	}
	if len(request.Queries) == 0 {
		return badRequest(`give "queries", a list of {"from", "to", "date"}`)
	}
	pass := &admissionOf(c).Pass
	ctx := c.Request.Context()
	buf := getBuffers()
	defer buf.release()
	if len(request.Queries) >= largeBatch {
		buf.expectLargeBody()
	}
	if err := s.read(ctx, &p, func(r readView) error { return s.renderBatch(ctx, pass, &r, buf, request.Queries) }); err != nil {
		return err
	}
	Send(c, http.StatusOK, buf.body)
	return nil
}

// renderBatch writes the answer into buf.body, a round of queries at a time. The stamp comes last,
// because it covers every round.
func (s *Server) renderBatch(ctx context.Context, pass *limit.Pass, r *readView, buf *requestBuffers, queries []wire.Query) error {
	var (
		stamp grid.Stamp
		round []pendingQuery
		rows  int
	)
	buf.body = append(buf.body[:0], `{"results":[`...)
	buf.rides = buf.rides[:0]
	for i := range queries {
		if err := pass.Yield(ctx); err != nil {
			return err
		}
		var pending pendingQuery
		if query, err := r.resolve(&queries[i]); err != nil {
			pending.problem = s.problemOf(err)
		} else {
			pending.date = query.date
			buf.rides = r.appendRides(buf.rides, &query)
		}
		pending.ridesEnd = len(buf.rides)
		round = append(round, pending)
		if len(buf.rides) < ridesPerRound && i < len(queries)-1 {
			continue
		}

		rows += len(buf.rides)
		if rows > maxBatchRows {
			return problem(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the answer has more than the limit of %d rows; send fewer queries", maxBatchRows))
		}
		if err := s.count(ctx, r, buf, buf.rides); err != nil {
			return err
		}
		stamp.Include(&buf.count.Stamp)
		renderRound(&r.text, buf, round)
		if err := pass.Reserve(int64(cap(buf.body) + len(queries)*bytesPerQuery)); err != nil {
			return err
		}
		round = round[:0]
		buf.rides = buf.rides[:0]
	}
	b := append(buf.body, `],"classes":`...)
	b = r.text.AppendClassLists(b)
	b = append(b, ',')
	b = render.AppendStamp(b, s.asOf(&stamp), &stamp.Positions)
	buf.body = append(b, '}')
	return nil
}

// renderRound adds to buf.body the results of a round that has been counted.
func renderRound(text *render.Text, buf *requestBuffers, round []pendingQuery) {
	b := buf.body
	ride := 0
	for _, query := range round {
		b = render.AppendComma(b)
		if query.problem != nil {
			b = append(b, `{"error":`...)
			b = append(b, mustJSON(query.problem)...)
			b = append(b, '}')
			continue
		}
		b = append(b, `{"trains":[`...)
		var inexact []int
		for row := 0; ride < query.ridesEnd; ride++ {
			if remaining := buf.count.Remaining(ride); !remaining.Cancelled() {
				b = text.AppendBatchRow(render.AppendComma(b), query.date, &buf.rides[ride], remaining)
				if !remaining.Exact() {
					inexact = append(inexact, row)
				}
				row++
			}
		}
		b = append(b, ']')
		if inexact != nil {
			b = append(b, `,"inexact":`...)
			b = append(b, mustJSON(inexact)...)
		}
		b = append(b, '}')
	}
	buf.body = b
}
