package client

import (
	"context"
	"encoding/json"
	"io"

	"github.com/seatgrid/seatgrid/api/wire"
)

// Status returns the cluster's state.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, get("/v1/status", nil))
}

// Alive asks the current node, and no other, whether it is running.
func (c *Client) Alive(ctx context.Context) error {
	_, err := c.fetchFrom(ctx, c.nodes.current(), get("/healthz", nil))
	return err
}

// Ready asks the current node, and no other, whether it is ready for requests. It may be so while a source is down.
func (c *Client) Ready(ctx context.Context) error {
	_, err := c.fetchFrom(ctx, c.nodes.current(), get("/readyz", nil))
	return err
}

// Metrics returns the current node's metrics as Prometheus text.
func (c *Client) Metrics(ctx context.Context) ([]byte, error) {
	return c.fetchFrom(ctx, c.nodes.current(), get("/metrics", nil))
}

// Verify compares every copy with Postgres, and with repair replaces those that differ. progress may be nil.
func (c *Client) Verify(ctx context.Context, repair bool, progress func(done, total int)) (Audit, error) {
	return callForReport[Audit](ctx, c, post("/v1/verify", nil, wire.VerifyRequest{Repair: repair}), progress)
}

// Replay rebuilds every copy from the journal, from a position or an RFC 3339 time. progress may be nil.
func (c *Client) Replay(ctx context.Context, from string, dryRun bool, progress func(done, total int)) (Audit, error) {
	return callForReport[Audit](ctx, c, post("/v1/replay", nil, wire.ReplayRequest{From: from, DryRun: dryRun}), progress)
}

// callForReport reads the lines of a long job, such as a verify, up to the last. It may take many minutes,
// so it has no timeout, and does not start again once it is under way.
func callForReport[Report any](ctx context.Context, c *Client, r request, progress func(done, total int)) (Report, error) {
	var (
		body io.ReadCloser
		node string
		none Report
	)
	err := c.retry(ctx, func(next string) (err error) {
		node = next
		body, err = c.open(ctx, node, r)
		return err
	})
	if err != nil {
		return none, err
	}
	defer body.Close()
	lines := json.NewDecoder(body)
	for {
		var line struct {
			Done, Total int
			Problem     *wire.Problem
			Report      *Report
		}
		if err := lines.Decode(&line); err != nil {
			return none, unreachable(ctx, node, err)
		}
		switch {
		case line.Problem != nil:
			return none, line.Problem
		case line.Report != nil:
			return *line.Report, nil
		case progress != nil:
			progress(line.Done, line.Total)
		}
	}
}
