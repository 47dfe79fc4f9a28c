package client

import (
	"context"
	"net/http"
	"strconv"

	"github.com/seatgrid/seatgrid/api/wire"
)

// The types of the calls that change a run.
type (
	RunPatch        = wire.RunPatch
	RunPatchRequest = wire.RunPatchRequest
	RunPatchResult  = wire.RunPatchResult
	Justification   = wire.Justification
	Delay           = wire.Delay
	Closure         = wire.Closure
	RunLog          = wire.RunLog
	RunLogEntry     = wire.RunLogEntry
	LoggedOverride  = wire.LoggedOverride
	GateOverride    = wire.GateOverride
)

// PatchRun changes one run. With dryRun it only says which tickets that would affect. To clear a list,
// point at an empty one that is not nil.
func (c *Client) PatchRun(ctx context.Context, tripID, serviceDate string, patch RunPatchRequest, dryRun bool) (RunPatchResult, error) {
	r := post("/v1/runs/"+runSegments(tripID, serviceDate), parameters("dry_run", strconv.FormatBool(dryRun)), patch)
	r.method = http.MethodPatch
	return call[RunPatchResult](ctx, c, r)
}

// RunLog returns up to limit changes and gate overrides of one run, newest first. With an empty tripID and
// serviceDate it returns those of all runs.
func (c *Client) RunLog(ctx context.Context, tripID, serviceDate string, limit int) (RunLog, error) {
	return call[RunLog](ctx, c, get("/v1/run-log", parameters("trip_id", tripID, "service_date", serviceDate, "limit", strconv.Itoa(limit))))
}

// OverrideGate lets a passenger through whatever the gate would say, and records a refusal that it overrules.
func (c *Client) OverrideGate(ctx context.Context, override GateOverride) (Verdict, error) {
	return call[Verdict](ctx, c, post("/v1/gates/override", nil, override).withIdempotencyKey(""))
}
