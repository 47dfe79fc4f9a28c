package client

import (
	"context"
	"encoding/json"
	"io"
)

// Status is the state of the cluster, as one node sees it.
type Status struct {
	Healthy    bool           `json:"healthy"`
	Verdict    string         `json:"verdict"`
	Partitions int            `json:"partitions"`
	Nodes      []NodeStatus   `json:"nodes"`
	Sources    []SourceStatus `json:"sources"`
	// Disagreements is empty if every node was given the settings that the cluster uses.
	Disagreements []Disagreement `json:"disagreements,omitempty"`
}

// Disagreement is a flag that a node was given, and that the cluster uses another value for.
type Disagreement struct {
	Flag string `json:"flag"`
	Node string `json:"node"`
	// Given and InUse are "hidden" or "none" for the webhook's address and secret.
	Given string `json:"given"`
	InUse string `json:"in_use"`
}

// NodeStatus is one node.
type NodeStatus struct {
	Address string `json:"address"`
	HTTP    string `json:"http"`
	// State is serving, loading, draining or unreachable.
	State      string `json:"state"`
	Partitions int    `json:"partitions"`
	Copies     int    `json:"copies"`
}

// SourceStatus is one ticket database and its stream.
type SourceStatus struct {
	Source            int      `json:"source"`
	Database          string   `json:"database"`
	Leader            string   `json:"leader"`
	Epoch             int64    `json:"epoch"`
	Position          Position `json:"position"`
	LagSeconds        float64  `json:"lag_seconds"`
	LagBytes          uint64   `json:"lag_bytes"`
	RetainedWALBytes  uint64   `json:"retained_wal_bytes"`
	MissingPartitions int      `json:"missing_partitions"`
	ShortPartitions   int      `json:"short_partitions"`
	Fault             string   `json:"fault,omitempty"`
	// OverlappingSeats counts the seats that have two live tickets on some leg. BadRuns counts the runs
	// that have such a seat, have a ticket that fits no seat, or are missing. BadRows names the first few.
	OverlappingSeats int      `json:"overlapping_seats"`
	BadRuns          int      `json:"bad_runs"`
	BadRows          []string `json:"bad_rows,omitempty"`
}

// Status returns the cluster's state.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, get("/v1/status", nil))
}

// Alive asks the current node, and no other, whether it is running.
func (c *Client) Alive(ctx context.Context) error {
	_, err := c.fetch(ctx, c.roster.node(), get("/healthz", nil))
	return err
}

// Ready asks the current node, and no other, whether it can answer for every partition.
func (c *Client) Ready(ctx context.Context) error {
	_, err := c.fetch(ctx, c.roster.node(), get("/readyz", nil))
	return err
}

// Metrics returns the current node's metrics as Prometheus text.
func (c *Client) Metrics(ctx context.Context) ([]byte, error) {
	return c.fetch(ctx, c.roster.node(), get("/metrics", nil))
}

// Audit is the outcome of a verify or a replay.
type Audit struct {
	Checkpoints []Checkpoint `json:"checkpoints"`
	// Copies is how many were compared.
	Copies int `json:"copies"`
	// Differing counts every difference, and Differences names the first hundred.
	Differing   int          `json:"differing"`
	Differences []Difference `json:"differences"`
	// Mended says that there were differences, and that all of them were put right.
	Mended bool `json:"mended"`
	// Unmended counts the tickets that a repair left for a person to correct.
	Unmended int `json:"unmended"`
}

// Checkpoint is what one source's copies were rebuilt from.
type Checkpoint struct {
	Source int `json:"source"`
	Stamp
}

// Difference is one run or ticket in which a copy was wrong or, with no Node, Postgres itself.
type Difference struct {
	Node        string   `json:"node,omitempty"`
	Source      int      `json:"source"`
	Partition   int      `json:"partition"`
	TripID      string   `json:"trip_id,omitempty"`
	ServiceDate string   `json:"service_date,omitempty"`
	Ticket      TicketID `json:"ticket,omitempty"`
	TicketText  string   `json:"ticket_text,omitempty"`
	What        string   `json:"what"`
}

// Verify compares every copy with Postgres, and with repair replaces those that differ. progress may be nil.
func (c *Client) Verify(ctx context.Context, repair bool, progress func(done, total int)) (Audit, error) {
	return c.audit(ctx, post("/v1/verify", nil, map[string]bool{"repair": repair}), progress)
}

// Replay rebuilds every copy from the journal, from a position or an RFC 3339 time. progress may be nil.
func (c *Client) Replay(ctx context.Context, from string, dryRun bool, progress func(done, total int)) (Audit, error) {
	return c.audit(ctx, post("/v1/replay", nil, struct {
		From   string `json:"from"`
		DryRun bool   `json:"dry_run"`
	}{from, dryRun}), progress)
}

// audit has no timeout, and does not start again once it is under way: it may take many minutes.
func (c *Client) audit(ctx context.Context, r request, progress func(done, total int)) (Audit, error) {
	var (
		body io.ReadCloser
		node string
	)
	err := c.retry(ctx, func(next string) (err error) {
		node = next
		body, err = c.open(ctx, node, r)
		return err
	})
	if err != nil {
		return Audit{}, err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; {
		var line struct {
			Done, Total int
			Report      *Audit
			Problem     *Problem
		}
		switch err := lines.Decode(&line); {
		case err != nil:
			return Audit{}, unreachable(ctx, node, err)
		case line.Problem != nil:
			return Audit{}, line.Problem
		case line.Report != nil:
			return *line.Report, nil
		case progress != nil:
			progress(line.Done, line.Total)
		}
	}
}
