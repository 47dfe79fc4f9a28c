package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/seatgrid/seatgrid/internal/cleartext"
)

const maxProblemBytes = 1 << 20

// readProblem turns a failed reply into a Problem. A proxy's reply is no problem document, and gets
// a detail that says so.
func readProblem(response *http.Response) *Problem {
	var p Problem
	err := json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(&p)
	if err != nil || p.Detail == "" {
		p = Problem{Detail: fmt.Sprintf("%s answered %s, and not as a seatgrid node would", response.Request.URL.Host, response.Status)}
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31) // zero if the header is missing
	p.Status = response.StatusCode
	p.RetryAfter = time.Duration(seconds) * time.Second
	return &p
}

// UnreachableError says that a node gave no whole reply. A write may have happened all the same.
type UnreachableError struct {
	Host string
	Err  error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("%s does not answer (%v); check the address, and that the node is running", e.Host, e.Err)
}

func (e *UnreachableError) Unwrap() error { return e.Err }

// unreachable returns the error for a try that had no whole reply.
func unreachable(ctx context.Context, node string, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.Is(err, cleartext.ErrPublic) {
		return keyNotSent(err) // another try would fare no better
	}
	u, _ := url.Parse(node) // it was checked before it was called
	return &UnreachableError{Host: u.Host, Err: err}
}
