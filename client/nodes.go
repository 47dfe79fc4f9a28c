package client

import (
	"context"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// listTimeout keeps a frozen node from holding up the search for a live one.
const listTimeout = 2 * time.Second

// roster is the nodes that a client knows, and the one that it calls.
type roster struct {
	seed string

	mu      sync.Mutex
	learned bool
	current string
	nodes   []string
}

type nodeList struct {
	Nodes []string `json:"nodes"`
}

// Nodes returns the addresses of the cluster's nodes.
func (c *Client) Nodes(ctx context.Context) ([]string, error) {
	list, err := call[nodeList](ctx, c, get("/v1/nodes", nil))
	return list.Nodes, err
}

func (r *roster) node() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current
}

// learn fetches the list before the first call, while the one known node is still there to ask.
func (c *Client) learn(ctx context.Context) {
	r := &c.roster
	r.mu.Lock()
	learned, node := r.learned, r.current
	r.mu.Unlock()
	if !learned {
		c.refresh(ctx, node)
	}
}

// refresh takes the list from a node, and reports whether it answered.
func (c *Client) refresh(ctx context.Context, node string) bool {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	text, err := c.fetch(ctx, node, get("/v1/nodes", nil))
	if err != nil {
		return false
	}
	list, err := decode[nodeList](text)
	if err != nil {
		return false
	}
	r := &c.roster
	r.mu.Lock()
	defer r.mu.Unlock()
	r.learned, r.nodes = true, nil
	for _, address := range list.Nodes {
		// Keys and documents never step down from HTTPS.
		if u, err := url.Parse(address); err == nil && (u.Scheme == "https" || u.Scheme == "http" && strings.HasPrefix(r.seed, "http:")) {
			r.nodes = append(r.nodes, strings.TrimRight(address, "/"))
		}
	}
	return true
}

// leave moves on from a node that failed to one that answers, unless another call already has.
func (c *Client) leave(ctx context.Context, failed string) {
	if c.options.Pinned {
		return
	}
	r := &c.roster
	for _, node := range r.others(failed) {
		if r.node() != failed {
			return
		}
		if c.refresh(ctx, node) {
			r.mu.Lock()
			r.current = node
			r.mu.Unlock()
			return
		}
	}
	c.refresh(ctx, failed) // it may know of nodes that have joined since
}

// others shuffles, so that a failed node's clients do not all land on the same one.
func (r *roster) others(failed string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	nodes := slices.Clone(r.nodes)
	if rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] }); !slices.Contains(nodes, r.seed) {
		nodes = append(nodes, r.seed)
	}
	return slices.DeleteFunc(nodes, func(node string) bool { return node == failed })
}
