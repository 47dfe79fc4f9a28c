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

// Problem is a node's refusal.
type Problem struct {
	Status int `json:"status"`
	// Code is stable, for programs; Detail is for people.
	Code   string `json:"code"`
	Detail string `json:"detail"`
	// Candidates lists what an unknown place or class may have meant.
	Candidates []string      `json:"candidates,omitempty"`
	RetryAfter time.Duration `json:"-"`
}

func (p *Problem) Error() string { return p.Detail }

// readProblem also speaks for a proxy, whose reply is no problem document.
func readProblem(response *http.Response) *Problem {
	var p Problem
	if json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(&p) != nil || p.Detail == "" {
		p = Problem{Detail: fmt.Sprintf("%s answered %s, and not as a seatgrid node would", response.Request.URL.Host, response.Status)}
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
	p.Status, p.RetryAfter = response.StatusCode, time.Duration(seconds)*time.Second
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
	return &UnreachableError{u.Host, err}
}

// retryAfter says whether another try may fare better, and how long the node asked to be left alone.
func retryAfter(err error) (pause time.Duration, transient bool) {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p.RetryAfter, p.Status == http.StatusTooManyRequests || p.Status >= http.StatusBadGateway && p.Status <= http.StatusGatewayTimeout
	}
	_, transient = errors.AsType[*UnreachableError](err)
	return 0, transient
}
