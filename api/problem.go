package api

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/limit"
	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/timetable/places"
)

// Problem is the error that a handler returns to refuse a request. It never repeats a document number
// or a name.
type Problem = wire.Problem

func problem(status int, code, detail string) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

func badRequest(detail string) *Problem { return problem(http.StatusBadRequest, "bad_request", detail) }

func unavailable(detail string) *Problem {
	return problem(http.StatusServiceUnavailable, "unavailable", detail)
}

// problemOf says what a caller may know of an error. Anything unforeseen goes to the log alone.
func (s *Server) problemOf(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if _, ok := errors.AsType[*limit.OverloadError](err); ok {
		return problem(http.StatusServiceUnavailable, "overloaded", err.Error()+"; try another node, or wait as Retry-After says")
	}
	if place, ok := errors.AsType[*places.Error](err); ok {
		p := problem(http.StatusBadRequest, "unknown_place", err.Error())
		p.Candidates = place.Candidates
		if place.Ambiguous {
			p.Code = "ambiguous_place"
		}
		return p
	}
	if _, ok := errors.AsType[*grid.UnavailableError](err); ok || errors.Is(err, grid.ErrOutdated) {
		return unavailable(err.Error())
	}
	if errors.Is(err, index.ErrTooMany) {
		return problem(http.StatusUnprocessableEntity, "too_many_tickets", err.Error())
	}
	if !errors.Is(err, context.Canceled) {
		s.requests.log.Note(context.Background(), "a request failed", err)
	}
	return unavailable("a ticket database or another node did not answer; this node's log has the cause")
}

// fail answers with the problem document for an error.
func (s *Server) fail(c *gin.Context, err error) {
	p := s.problemOf(err)
	if p.RetryAfter > 0 || p.Status == http.StatusServiceUnavailable || p.Status == http.StatusTooManyRequests {
		seconds := int(math.Ceil(p.RetryAfter.Seconds()))
		c.Header("Retry-After", strconv.Itoa(max(seconds, 1)))
	}
	forbidCaching(c)
	c.Header("X-Content-Type-Options", "nosniff")
	c.Data(p.Status, "application/problem+json", mustJSON(p))
}

// mustJSON is for values that always encode.
func mustJSON[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
