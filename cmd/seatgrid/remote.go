package main

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/seatgrid/seatgrid/client"
)

// remote is the flags of a command that calls a node.
type remote struct {
	Server string `default:"http://127.0.0.1:8080" placeholder:"URL" help:"The node to call (default ${default})."`
	Key    string `placeholder:"KEY" help:"An API key, from 'seatgrid keys add'."`
}

// client talks to that node alone, and reports its first failure: an operator wants to see it.
func (r remote) client() (*client.Client, error) {
	c, err := client.New(r.Server, client.Options{Key: r.Key, Pinned: true, Attempts: 1})
	if err != nil {
		return nil, fmt.Errorf("--server: %w", err)
	}
	return c, nil
}

// inFlags rewords a refusal that speaks of HTTP headers.
func inFlags(err error) error {
	if p, ok := errors.AsType[*client.Problem](err); ok && p.Status == http.StatusUnauthorized {
		return errors.New("this needs a live API key: give --key or set SEATGRID_KEY; `seatgrid keys add` makes one")
	}
	return err
}
