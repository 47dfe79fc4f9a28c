package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Operator is what a node of a live cluster can do for the people who run it.
type Operator interface {
	Status(context.Context) wire.Status
	// Nodes returns the HTTP addresses of the nodes that answer.
	Nodes() []string
	// Verify compares every copy with Postgres. It reports steps as it goes.
	Verify(ctx context.Context, repair bool, progress func(done, total int)) (wire.Audit, error)
	// Replay rebuilds every copy from the journal, starting before a position in each source.
	Replay(ctx context.Context, from []rail.Position, dryRun bool, progress func(done, total int)) (wire.Audit, error)
}

func (s *Server) healthz(c *gin.Context) error {
	Send(c, http.StatusOK, []byte(`{"alive":true}`))
	return nil
}

func (s *Server) nodes(c *gin.Context) error {
	nodes := []string{}
	if !s.scratch() {
		nodes = append(nodes, s.config.Operator.Nodes()...)
	}
	Send(c, http.StatusOK, mustJSON(wire.Nodes{Nodes: nodes}))
	return nil
}

func (s *Server) status(c *gin.Context) error {
	Send(c, http.StatusOK, mustJSON(s.config.Operator.Status(c.Request.Context())))
	return nil
}

func (s *Server) verify(c *gin.Context) error {
	var request wire.VerifyRequest
	if err := readJSON(c, MaxBodyBytes, &request); err != nil {
		return err
	}
	return s.streamReport(c, func(progress func(done, total int)) (wire.Audit, error) {
		return s.config.Operator.Verify(c.Request.Context(), request.Repair, progress)
	})
}

func (s *Server) replay(c *gin.Context) error {
	var request wire.ReplayRequest
	if err := readJSON(c, MaxBodyBytes, &request); err != nil {
		return err
	}
	from, err := cdc.ParseMoment(request.From, len(s.barriers))
	if err != nil {
		return badRequest("from: " + err.Error())
	}
	return s.streamReport(c, func(progress func(done, total int)) (wire.Audit, error) {
		return s.config.Operator.Replay(c.Request.Context(), from, request.DryRun, progress)
	})
}

// streamReport runs a verify or a replay, and answers in JSON Lines: progress, and at last the report or the problem.
func (s *Server) streamReport(c *gin.Context, run func(progress func(done, total int)) (wire.Audit, error)) error {
	send, err := startLines[wire.AuditLine](c)
	if err != nil {
		return err
	}
	report, err := run(func(done, total int) { send(wire.AuditLine{Done: done, Total: total}) })
	if err == nil {
		send(wire.AuditLine{Report: &report})
		return nil
	}
	p := unavailable(err.Error()) // unlike other callers, an operator is told the cause
	if _, ok := errors.AsType[cdc.RangeError](err); ok {
		p = problem(http.StatusBadRequest, "out_of_range", err.Error())
	}
	if !c.Writer.Written() {
		return p
	}
	send(wire.AuditLine{Problem: p})
	return nil
}

// startLines prepares a reply in JSON Lines that may take long, and returns the function that sends a line.
func startLines[Line any](c *gin.Context) (send func(Line), err error) {
	// The first step alone may outlast the server's write timeout.
	err = http.NewResponseController(c.Writer).SetWriteDeadline(time.Time{})
	return func(line Line) {
		c.Header("Content-Type", "application/x-ndjson")
		text, _ := json.Marshal(&line, replyOptions)  // the types of package wire always encode
		_ = flush(c, append(text, '\n'), partTimeout) // a caller that has gone cancels the request's context
	}, err
}
