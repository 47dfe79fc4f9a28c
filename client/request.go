package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// request is one call. Every try sends it unchanged.
type request struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
	// wait is how long the node may hold the request on purpose. It is added to the timeout of a try.
	wait time.Duration
}

func get(path string, query url.Values) request {
	return request{method: http.MethodGet, path: path, query: query, header: http.Header{}}
}

func post[T any](path string, query url.Values, body T) request {
	r := postEmpty(path)
	r.query = query
	r.header.Set("Content-Type", "application/json")
	r.body, _ = json.Marshal(body) // bodies are plain structs, which always encode
	return r
}

func postEmpty(path string) request {
	return request{method: http.MethodPost, path: path, header: http.Header{}}
}

// withIdempotencyKey makes every try of a write count as the same one. An empty key stands for a new
// random one.
func (r request) withIdempotencyKey(key string) request {
	r.header.Set("Idempotency-Key", cmp.Or(key, rand.Text()))
	return r
}

// withWait lets the node hold its reply while the order is queued.
func (r request) withWait(wait time.Duration) request {
	r.query.Set("wait", wait.String())
	r.wait = wait
	return r
}

// parameters takes names and values in turn, and leaves out the empty values.
func parameters(pairs ...string) url.Values {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Set(pairs[i], pairs[i+1])
		}
	}
	return values
}

// open makes one try on a node, and returns the body of a successful reply. It sets no timeout.
func (c *Client) open(ctx context.Context, node string, r request) (io.ReadCloser, error) {
	out, err := http.NewRequestWithContext(ctx, r.method, node+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if err := c.options.checkNode(out.URL); err != nil {
		return nil, err
	}
	out.URL.RawQuery = r.query.Encode()
	out.Header = r.header.Clone()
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

// fetchFrom makes one try on a node, and returns the whole of a successful reply.
func (c *Client) fetchFrom(ctx context.Context, node string, r request) ([]byte, error) {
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

// fetch returns the whole of a successful reply, from whichever node gives one.
func (c *Client) fetch(ctx context.Context, r request) (text []byte, err error) {
	err = c.retry(ctx, func(node string) error {
		text, err = c.fetchFrom(ctx, node, r)
		return err
	})
	return text, err
}

// call fetches a reply and decodes it.
func call[T any](ctx context.Context, c *Client, r request) (reply T, err error) {
	text, err := c.fetch(ctx, r)
	if err != nil {
		return reply, err
	}
	return decode[T](text)
}

func decode[T any](text []byte) (T, error) {
	var reply T
	if err := json.Unmarshal(text, &reply); err != nil {
		return reply, fmt.Errorf("the reply is not seatgrid's; check the server's address: %w", err)
	}
	return reply, nil
}
