// Package client calls a seatgrid cluster. It moves to another node when one fails, and reads its
// own writes.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	defaultAttempts = 6
	defaultTimeout  = 15 * time.Second
	firstPause      = 50 * time.Millisecond
	// longestPause is the most that one retry waits. A node that asks for more has its error returned.
	longestPause = 10 * time.Second
)

// Options describes a client. The zero value suits the calls that need no key.
type Options struct {
	// Key is an API key.
	Key string
	// Pinned keeps every call on the given server, such as a load balancer.
	Pinned bool
	// Attempts bounds the tries of one call. The default is 6.
	Attempts int
	// Timeout bounds one try, apart from the waiting that the call asks for. The default is 15 s.
	Timeout time.Duration
	// Transport replaces http.DefaultTransport, to trust a private certificate for instance.
	Transport http.RoundTripper
	// AllowPlainHTTP lets Key go over http:// to an address beyond loopback and private networks.
	// Without it such a call fails with ErrPlainHTTP. A Transport of your own resolves host names
	// itself, so with one the client can judge only a host that is written as an IP address.
	AllowPlainHTTP bool
}

// Client is safe for concurrent use.
type Client struct {
	options Options
	http    *http.Client
	roster  roster
	writes  writes
}

// New returns a client of the cluster that server belongs to. A bare host:port means plain HTTP.
func New(server string, o Options) (*Client, error) {
	if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
		server = "http://" + server
	}
	u, err := url.Parse(server)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the server must be a node's HTTP address, such as http://127.0.0.1:8080")
	}
	o.Key, o.Attempts, o.Timeout = strings.TrimSpace(o.Key), cmp.Or(o.Attempts, defaultAttempts), cmp.Or(o.Timeout, defaultTimeout)
	if err := o.checkNode(u); err != nil {
		return nil, err
	}
	seed := strings.TrimRight(u.String(), "/")
	return &Client{
		options: o, roster: roster{seed: seed, current: seed, learned: o.Pinned},
		// A redirect could take the key to plain HTTP, and no node sends one.
		http: &http.Client{Transport: o.transport(), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

// request is one call. Every try sends it unchanged.
type request struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
	// wait is how long the node may hold the request on purpose.
	wait time.Duration
}

func get(path string, query url.Values) request {
	return request{method: http.MethodGet, path: path, query: query, header: http.Header{}}
}

func post[T any](path string, query url.Values, body T) request {
	text, _ := json.Marshal(body) // bodies are plain structs, which always encode
	return request{method: http.MethodPost, path: path, query: query, header: http.Header{"Content-Type": {"application/json"}}, body: text}
}

// parameters takes names and values in turn, and leaves out the empty ones.
func parameters(pairs ...string) url.Values {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Set(pairs[i], pairs[i+1])
		}
	}
	return values
}

// open makes one try, and returns the body of a successful reply.
func (c *Client) open(ctx context.Context, node string, r request) (io.ReadCloser, error) {
	out, err := http.NewRequestWithContext(ctx, r.method, node+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if err := c.options.checkNode(out.URL); err != nil {
		return nil, err
	}
	out.URL.RawQuery, out.Header = r.query.Encode(), r.header.Clone()
	if c.options.Key != "" {
		out.Header.Set("Authorization", "Bearer "+c.options.Key)
	}
	response, err := c.http.Do(out)
	if err != nil {
		return nil, unreachable(ctx, node, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, readProblem(response)
	}
	return response.Body, nil
}

// fetch makes one try, and returns the whole of a successful reply.
func (c *Client) fetch(ctx context.Context, node string, r request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout+r.wait)
	defer cancel()
	body, err := c.open(ctx, node, r)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil {
		return nil, unreachable(ctx, node, err)
	}
	return text, nil
}

// retry runs try until it succeeds, fails for good, or has had its attempts.
func (c *Client) retry(ctx context.Context, try func(node string) error) error {
	c.learn(ctx)
	for attempt, backoff := 1, firstPause; ; attempt, backoff = attempt+1, min(3*backoff, longestPause) {
		node := c.roster.node()
		err := try(node)
		if ctx.Err() != nil && err != nil {
			return ctx.Err()
		}
		pause, transient := retryAfter(err)
		if !transient {
			return err
		}
		c.leave(ctx, node)
		if attempt >= c.options.Attempts || pause > longestPause || !sleep(ctx, cmp.Or(pause, backoff)) {
			return cmp.Or(ctx.Err(), err)
		}
	}
}

// sleep does not begin a pause that would outlast ctx, so that the caller hears the real cause.
func sleep(ctx context.Context, pause time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pause {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

func (c *Client) text(ctx context.Context, r request) (text []byte, err error) {
	err = c.retry(ctx, func(node string) error {
		text, err = c.fetch(ctx, node, r)
		return err
	})
	return text, err
}

func call[T any](ctx context.Context, c *Client, r request) (reply T, err error) {
	text, err := c.text(ctx, r)
	if err != nil {
		return reply, err
	}
	return decode[T](text)
}

func decode[T any](text []byte) (reply T, err error) {
	if err = json.Unmarshal(text, &reply); err != nil {
		err = fmt.Errorf("the reply is not seatgrid's; check the server's address: %w", err)
	}
	return reply, err
}
