package api

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/control"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// changeTimeout bounds a change's wait for open sales and imports, because later sales queue behind it.
const changeTimeout = 30 * time.Second

// controlRoutes change runs, and read back who did.
func (s *Server) controlRoutes() []route {
	return []route{
		{method: http.MethodPatch, path: "/v1/runs/*run", handle: s.patchRun, roles: controlRole, live: true},
		{method: http.MethodGet, path: "/v1/run-log", handle: s.runLog, roles: controlRole, live: true},
		{method: http.MethodPost, path: "/v1/gates/override", handle: s.gateOverride, roles: gateRole, live: true},
	}
}

// dryRunParameter refuses any other parameter, so that a misspelt dry run does not cancel a train.
func dryRunParameter(c *gin.Context) (bool, error) {
	if c.Request.URL.RawQuery == "" {
		return false, nil
	}
	text, found := strings.CutPrefix(c.Request.URL.RawQuery, "dry_run=")
	dryRun, err := strconv.ParseBool(text)
	if !found || err != nil {
		return false, badRequest("the only parameter of this call is dry_run, which takes true or false")
	}
	return dryRun, nil
}

func (s *Server) author(c *gin.Context, given wire.Justification) control.Author {
	caller, _ := s.caller(c) // the route has already checked the key
	return control.Author{Key: caller.Name, Person: given.By, Reason: given.Reason}
}

func (s *Server) patchRun(c *gin.Context) error {
	dryRun, err := dryRunParameter(c)
	if err != nil {
		return err
	}
	var body wire.RunPatchRequest
	if err := readJSON(c, MaxBodyBytes, &body); err != nil {
		return err
	}
	run, _, err := s.soldRun(c)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), changeTimeout)
	defer cancel()
	request := control.Request{Run: run, Patch: patchIn(&body.RunPatch), Author: s.author(c, body.Justification), DryRun: dryRun}
	var result control.Result
	err = s.read(ctx, &consistentRead, func(r readView) (err error) {
		var runs bool
		if request.Trip, runs = r.Run(run); !runs {
			return controlProblem(importer.ErrNoRun)
		}
		request.Version, request.Now = r.Edition.Version, r.now
		result, err = control.Change(ctx, s.config.Cluster, request)
		return controlProblem(err)
	})
	if err != nil {
		return err
	}
	reply := wirePatchResult(&result)
	reply.DryRun = dryRun
	if !dryRun {
		reply.Position = s.awaitChange(ctx, run, request.Trip)
	}
	return sendReply(c, http.StatusOK, &reply)
}

// awaitChange returns the position from which reads show a run's change, and gives this node time to get there.
func (s *Server) awaitChange(ctx context.Context, run rail.RunID, trip *timetable.Trip) wire.Position {
	ctx, cancel := context.WithTimeout(ctx, positionTimeout)
	defer cancel()
	positions, ok := s.latestPositions(ctx, []rail.Source{trip.Source})
	if !ok {
		return ""
	}
	buf := getBuffers()
	defer buf.release()
	p := parameters{maxStaleness: defaultMaxStaleness, after: positions[:len(s.barriers)]}
	_ = s.read(ctx, &p, func(r readView) error { // the position is good even if the grid has not reached it yet
		return s.count(ctx, &r, buf, []timetable.Ride{{Run: run, Source: trip.Source, From: 1, To: 2}})
	})
	return wirePosition(&positions)
}

// controlProblem gives the errors of package control their status. It returns others as they are.
func controlProblem(err error) error {
	if invalid, ok := errors.AsType[*control.InvalidError](err); ok {
		return badRequest(invalid.Detail)
	}
	switch {
	case errors.Is(err, control.ErrOtherVersion):
		return grid.ErrOutdated
	case errors.Is(err, importer.ErrNoConsist):
		return badRequest("consist: " + err.Error())
	case errors.Is(err, importer.ErrNoRun):
		return problem(http.StatusNotFound, "no_such_run", importer.ErrNoRun.Error())
	case errors.Is(err, importer.ErrImportUnfinished):
		return unavailable(importer.ErrImportUnfinished.Error())
	}
	return err
}

func (s *Server) runLog(c *gin.Context) error {
	limit, err := intParameter(c, "limit", 100, 1, 10_000)
	if err != nil {
		return err
	}
	r, err := s.newReadView(&parameters{})
	if err != nil {
		return err
	}
	ctx := c.Request.Context()
	reply := wire.RunLog{Consists: r.Plan().ConsistNames()}
	var run rail.RunID
	if tripID, serviceDate := c.Query("trip_id"), c.Query("service_date"); tripID != "" || serviceDate != "" {
		var trip *timetable.Trip
		if run, trip, err = s.findSoldRun(ctx, tripID, serviceDate); err != nil {
			return err
		}
		current, err := control.Current(ctx, s.config.Cluster.Sources[trip.Source], run)
		if err != nil {
			return controlProblem(err)
		}
		reply.Current = wirePatch(&current)
	}
	entries, err := control.Log(ctx, s.config.Cluster, run, limit)
	if err != nil {
		return err
	}
	for i := range entries {
		reply.Entries = append(reply.Entries, wireLogEntry(r.Timetable, &entries[i]))
	}
	return sendReply(c, http.StatusOK, &reply)
}
