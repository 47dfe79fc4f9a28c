package client

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/seatgrid/seatgrid/api/wire"
)

// Batch answers many queries, in their order.
type Batch struct {
	Stamp
	Results []BatchResult
}

// BatchResult has either the trains of one query or its problem.
type BatchResult struct {
	Trains  []BatchRow `json:"trains"`
	Problem *Problem   `json:"error"`
	// Inexact has the indexes in Trains of the rows that may show more seats than are left. See Row.Exact.
	Inexact []int `json:"inexact,omitempty"`
}

// BatchRow is a ride's counts, in every class of its train.
type BatchRow struct {
	TripID string
	// Nights is how many days the run's service date lies before the query's date.
	Nights           int
	FromStop, ToStop int
	Remaining        map[string]int

	// On the wire a row has its counts alone, and the index of a list of class names that the reply
	// gives once. These two fields hold them until nameClasses has made Remaining.
	classList int
	counts    []int
}

var errBatchRow = errors.New("a row of the batch is malformed")

// UnmarshalJSON reads [trip_id, nights, from_stop, to_stop, class list, counts…].
func (r *BatchRow) UnmarshalJSON(text []byte) error {
	const firstCount = 5
	var fields []json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil || len(fields) < firstCount {
		return errBatchRow
	}
	numbers := make([]int, len(fields))
	for i := 1; i < len(fields); i++ {
		n, err := strconv.Atoi(string(fields[i]))
		if err != nil {
			return errBatchRow
		}
		numbers[i] = n
	}
	r.Nights = numbers[1]
	r.FromStop, r.ToStop = numbers[2], numbers[3]
	r.classList = numbers[4]
	r.counts = numbers[firstCount:]
	return json.Unmarshal(fields[0], &r.TripID)
}

// nameClasses fills Remaining, given the reply's lists of class names.
func (r *BatchRow) nameClasses(lists [][]string) error {
	if r.classList < 0 || r.classList >= len(lists) || len(lists[r.classList]) != len(r.counts) {
		return errBatchRow
	}
	r.Remaining = make(map[string]int, len(r.counts))
	for class, name := range lists[r.classList] {
		r.Remaining[name] = r.counts[class]
	}
	r.classList, r.counts = 0, nil
	return nil
}

// Batch answers up to 5,000 queries in one call.
func (c *Client) Batch(ctx context.Context, queries []Query, f Freshness) (Batch, error) {
	type batchReply struct {
		Batch
		Classes [][]string
	}
	r := post("/v1/availability/batch", c.writes.parameters(f), wire.BatchRequest{Queries: queries})
	reply, err := call[batchReply](ctx, c, r)
	if err != nil {
		return Batch{}, err
	}
	for _, result := range reply.Results {
		for i := range result.Trains {
			if err := result.Trains[i].nameClasses(reply.Classes); err != nil {
				return Batch{}, err
			}
		}
	}
	return reply.Batch, nil
}
