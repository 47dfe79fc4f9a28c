package api

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/limit"
	"github.com/seatgrid/seatgrid/internal/state"
)

// smallTransfer is the largest body or reply that is not counted against a budget. It takes about
// as much memory as its connection does anyway.
const smallTransfer = 16 << 10

// costlyReads are the reads that take more than a few microseconds, by their route's path.
var costlyReads = map[string]limit.Class{
	"/v1/availability/batch": limit.Batch,
	"/v1/availability/watch": limit.Watch,
	"/v1/journeys":           limit.Search,
	"/v1/departures":         limit.Search,
	"/v1/runs/*run":          limit.Search,
}

// class says how urgent a route is. That follows from who may call it, so a new route needs no entry here
// unless it is a costly read.
func (r *route) class() limit.Class {
	if r.roles == nil {
		if class, costly := costlyReads[r.path]; costly {
			return class
		}
		if r.path == "/healthz" || r.path == "/readyz" {
			return limit.Health
		}
		return limit.Read
	}
	switch {
	case strings.HasPrefix(r.path, "/v1/manifests/"):
		return limit.Search
	case r.roles[0] == state.RoleMonitor:
		return limit.Health
	case r.roles[0] == state.RoleGate:
		return limit.Gate
	case r.roles[0] == state.RoleSales:
		return limit.Sale
	}
	return limit.Control
}

// admittedCall is a request that is under admission control. It stands in for the request's writer,
// so that no handler can send a large reply without the budget knowing.
type admittedCall struct {
	gin.ResponseWriter
	limit.Pass
	// mayHaveWritten is set if the call can change a database. Its reply is then sent even if the budget
	// is full, because a refusal would say that nothing was done.
	mayHaveWritten bool
	// refusal is set if the reply was dropped for want of memory before any of it was sent.
	refusal error
}

var admittedCalls = sync.Pool{New: func() any { return new(admittedCall) }}

// admitted wraps a route's handler in admission control.
func (s *Server) admitted(r route) func(*gin.Context) error {
	class, keyed := r.class(), r.roles != nil
	return func(c *gin.Context) error {
		call := admittedCalls.Get().(*admittedCall)
		call.ResponseWriter = c.Writer
		call.mayHaveWritten = keyed && r.method != http.MethodGet
		c.Writer = call
		defer call.end(c)
		err := s.Admission.Enter(c.Request.Context(), &call.Pass, class, keyed)
		if err == nil {
			err = r.handle(c)
		}
		if call.refusal != nil {
			clear(c.Writer.Header()) // they describe the reply that was dropped
			return call.refusal
		}
		return err
	}
}

// admissionOf returns the admission of the request that a route's handler is answering.
func admissionOf(c *gin.Context) *admittedCall { return c.Writer.(*admittedCall) }

func (call *admittedCall) end(c *gin.Context) {
	call.Leave()
	c.Writer = call.ResponseWriter
	*call = admittedCall{}
	admittedCalls.Put(call)
}

// Unwrap lets http.ResponseController reach the connection.
func (call *admittedCall) Unwrap() http.ResponseWriter { return call.ResponseWriter }

func (call *admittedCall) Write(part []byte) (int, error) {
	if len(part) <= smallTransfer {
		call.Release() // the work is done, and the write may block
		return call.ResponseWriter.Write(part)
	}
	return call.writeLarge(part)
}

func (call *admittedCall) writeLarge(part []byte) (n int, err error) {
	if refusal := call.sendLarge(cap(part), func() { n, err = call.ResponseWriter.Write(part) }); refusal != nil {
		return 0, refusal
	}
	return n, err
}

// sendLarge runs a write that keeps that many bytes in memory until the caller has read them.
// If there is no room for them, it returns the refusal and does not write.
func (call *admittedCall) sendLarge(bytes int, write func()) error {
	if err := call.Reserve(int64(bytes)); err != nil && !call.mayHaveWritten {
		if !call.Written() {
			call.refusal = err
		}
		return err
	}
	defer call.Release()
	call.Transfer(write, func() {
		_ = http.NewResponseController(call.ResponseWriter).SetWriteDeadline(time.Now()) // it fails if the caller has gone
	})
	return nil
}

// receive runs the read of a body of up to that many bytes, which stay reserved for what is decoded from them.
// If there is no room for them, it returns the refusal and does not read.
func (call *admittedCall) receive(bytes int64, read func()) error {
	if bytes > smallTransfer {
		if err := call.Reserve(bytes); err != nil {
			return err
		}
	}
	call.Transfer(read, func() {
		_ = http.NewResponseController(call.ResponseWriter).SetReadDeadline(time.Now()) // it fails if the caller has gone
	})
	return nil
}
