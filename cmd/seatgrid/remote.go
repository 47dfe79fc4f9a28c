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

	AllowPlainServer bool `help:"Send the key over http:// even to a public address."`
}

// client talks to that node alone, and reports its first failure: an operator wants to see it.
func (r remote) client() (*client.Client, error) {
	c, err := client.New(r.Server, client.Options{Key: r.Key, Pinned: true, Attempts: 1, AllowPlainHTTP: r.AllowPlainServer})
	if err != nil {
		return nil, fmt.Errorf("--server: %w", inFlags(err))
	}
	return c, nil
}

// inFlags rewords a refusal in terms of the command's flags.
func inFlags(err error) error {
	if errors.Is(err, client.ErrPlainHTTP) {
		return fmt.Errorf("%w, or give --allow-plain-server to accept that", err)
	}
	if p, ok := errors.AsType[*client.Problem](err); ok && p.Status == http.StatusUnauthorized {
		return errors.New("this needs a live API key: give --key or set SEATGRID_KEY; `seatgrid keys add` makes one")
	}
	return err
}
