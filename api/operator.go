package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Operator is what a node of a live cluster can do for the people who run it.
type Operator interface {
	Status(context.Context) Status
	// Nodes returns the HTTP addresses of the nodes that answer.
	Nodes() []string
	// Verify compares every copy with Postgres. It reports steps as it goes.
	Verify(ctx context.Context, repair bool, progress func(done, total int)) (Audit, error)
	// Replay rebuilds every copy from the journal, starting before a position in each source.
	Replay(ctx context.Context, from []rail.Position, dryRun bool, progress func(done, total int)) (Audit, error)
}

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

// NodeStatus is one node. Copies counts a partition once for each source.
type NodeStatus struct {
	Address    string `json:"address"`
	HTTP       string `json:"http"`
	State      string `json:"state"` // serving, loading, draining or unreachable
	Partitions int    `json:"partitions"`
	Copies     int    `json:"copies"`
}

// SourceStatus is one ticket database and its stream.
type SourceStatus struct {
	Source           int     `json:"source"`
	Database         string  `json:"database"`
	Leader           string  `json:"leader"`
	Epoch            int64   `json:"epoch"`
	Position         string  `json:"position"`
	LagSeconds       float64 `json:"lag_seconds"`
	LagBytes         uint64  `json:"lag_bytes"`
	RetainedWALBytes uint64  `json:"retained_wal_bytes"`
	// Missing counts the partitions with no warm copy, and Short those with fewer than they should have.
	Missing int    `json:"missing_partitions"`
	Short   int    `json:"short_partitions"`
	Fault   string `json:"fault,omitempty"`
	// OverlappingSeats counts the seats that have two live tickets on some leg. BadRuns counts the runs
	// that have such a seat, have a ticket that fits no seat, or are missing. BadRows names the first few.
	OverlappingSeats int      `json:"overlapping_seats"`
	BadRuns          int      `json:"bad_runs"`
	BadRows          []string `json:"bad_rows,omitempty"`
}

// MaxDifferences bounds how many differences an audit names.
const MaxDifferences = 100

// Audit is the outcome of a verify or a replay.
type Audit struct {
	Checkpoints []AuditStart `json:"checkpoints"`
	// Copies is how many were compared.
	Copies      int          `json:"copies"`
	Differing   int          `json:"differing"`
	Differences []Difference `json:"differences"`
	// Mended says that there were differences, and that all of them were put right.
	Mended bool `json:"mended"`
	// Unmended counts the tickets that a repair left for a person to correct.
	Unmended int `json:"unmended"`
}

// AuditStart is the checkpoint that one source's copies were rebuilt from.
type AuditStart struct {
	Source   int       `json:"source"`
	AsOf     time.Time `json:"as_of"`
	Position string    `json:"position"`
}

// Difference is one run or ticket in which a copy was wrong or, with no Node, Postgres itself.
type Difference struct {
	Node        string        `json:"node,omitempty"`
	Source      int           `json:"source"`
	Partition   int           `json:"partition"`
	TripID      string        `json:"trip_id,omitempty"`
	ServiceDate string        `json:"service_date,omitempty"`
	Ticket      rail.TicketID `json:"ticket,omitempty"`
	TicketText  rail.TicketID `json:"ticket_text,omitempty,string"`
	What        string        `json:"what"`
}

// Add counts differences, and names as many as there is room for.
func (a *Audit) Add(count int, named ...Difference) {
	a.Differing += count
	a.Differences = append(a.Differences, named[:min(len(named), MaxDifferences-len(a.Differences))]...)
}

func (s *Server) healthz(c *gin.Context) error {
	Send(c, http.StatusOK, []byte(`{"alive":true}`))
	return nil
}

// Ready returns why this node cannot answer for every partition, or nil.
func (s *Server) Ready(ctx context.Context) error {
	if s.config.Grid.Draining() {
		return unavailable("this node is draining")
	}
	if err := s.checkSuspended(); err != nil {
		return err
	}
	return s.read(ctx, &parameters{maxStaleness: defaultMaxStaleness}, func(r reading) error {
		return compute.Probe(ctx, s.config.Grid, r.fresh)
	})
}

func (s *Server) readyz(c *gin.Context) error {
	if err := s.Ready(c.Request.Context()); err != nil {
		return err
	}
	Send(c, http.StatusOK, []byte(`{"ready":true}`))
	return nil
}

func (s *Server) nodes(c *gin.Context) error {
	nodes := []string{}
	if !s.scratch() {
		nodes = append(nodes, s.config.Operator.Nodes()...)
	}
	Send(c, http.StatusOK, mustJSON(map[string][]string{"nodes": nodes}))
	return nil
}

func (s *Server) status(c *gin.Context) error {
	Send(c, http.StatusOK, mustJSON(s.config.Operator.Status(c.Request.Context())))
	return nil
}

func (s *Server) verify(c *gin.Context) error {
	var request struct {
		Repair bool `json:"repair"`
	}
	if err := readJSON(c, MaxBodyBytes, &request); err != nil {
		return err
	}
	return s.streamAudit(c, func(progress func(done, total int)) (Audit, error) {
		return s.config.Operator.Verify(c.Request.Context(), request.Repair, progress)
	})
}

func (s *Server) replay(c *gin.Context) error {
	var request struct {
		From   string `json:"from"`
		DryRun bool   `json:"dry_run"`
	}
	if err := readJSON(c, MaxBodyBytes, &request); err != nil {
		return err
	}
	from, err := cdc.ParseMoment(request.From, len(s.barriers))
	if err != nil {
		return badRequest("from: " + err.Error())
	}
	return s.streamAudit(c, func(progress func(done, total int)) (Audit, error) {
		return s.config.Operator.Replay(c.Request.Context(), from, request.DryRun, progress)
	})
}

// auditLine is one line of an audit's reply: progress, and at last its report or its problem.
type auditLine struct {
	Done    int      `json:"done,omitempty"`
	Total   int      `json:"total,omitempty"`
	Report  *Audit   `json:"report,omitempty"`
	Problem *Problem `json:"problem,omitempty"`
}

func (s *Server) streamAudit(c *gin.Context, run func(progress func(done, total int)) (Audit, error)) error {
	// The first step alone may outlast the server's write timeout.
	if err := http.NewResponseController(c.Writer).SetWriteDeadline(time.Time{}); err != nil {
		return err
	}
	send := func(line auditLine) {
		c.Header("Content-Type", "application/x-ndjson")
		_ = flush(c, append(mustJSON(line), '\n'), slowClient) // a caller that has gone cancels the audit
	}
	report, err := run(func(done, total int) { send(auditLine{Done: done, Total: total}) })
	if err == nil {
		send(auditLine{Report: &report})
		return nil
	}
	p := unavailable(err.Error()) // an operator may know the cause
	if _, ok := errors.AsType[cdc.RangeError](err); ok {
		p = problem(http.StatusBadRequest, "out_of_range", err.Error())
	}
	if !c.Writer.Written() {
		return p
	}
	send(auditLine{Problem: p})
	return nil
}
