package client

import (
	"context"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
)

// listTimeout keeps a frozen node from holding up the search for a live one.
const listTimeout = 2 * time.Second

// Nodes returns the addresses of the cluster's nodes.
func (c *Client) Nodes(ctx context.Context) ([]string, error) {
	list, err := call[wire.Nodes](ctx, c, get("/v1/nodes", nil))
	return list.Nodes, err
}

// loadNodesOnce fetches the list before the first call, while the one known node is still there to ask.
func (c *Client) loadNodesOnce(ctx context.Context) {
	if !c.options.Pinned && !c.nodes.isLoaded() {
		c.loadNodes(ctx, c.nodes.current())
	}
}

// loadNodes takes the list of nodes from one of them, and reports whether that one answered.
func (c *Client) loadNodes(ctx context.Context, node string) bool {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	text, err := c.fetchFrom(ctx, node, get("/v1/nodes", nil))
	if err != nil {
		return false
	}
	list, err := decode[wire.Nodes](text)
	if err != nil {
		return false
	}
	c.nodes.replace(list.Nodes)
	return true
}

// failOver moves from a node that failed to one that answers, unless another call already has.
func (c *Client) failOver(ctx context.Context, failed string) {
	if c.options.Pinned {
		return
	}
	for _, node := range c.nodes.others(failed) {
		if c.nodes.current() != failed {
			return
		}
		if c.loadNodes(ctx, node) {
			c.nodes.use(node)
			return
		}
	}
	c.loadNodes(ctx, failed) // it may know of nodes that have joined since
}

// nodeList is the nodes that a client knows, and the one that it calls. Each is a URL with no final slash.
type nodeList struct {
	// seed is the address that New was given. It never changes, and is always worth a try.
	seed string

	mu sync.Mutex
	// loaded says that some node has given the list.
	loaded bool
	inUse  string
	known  []string
}

func (l *nodeList) current() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.inUse
}

func (l *nodeList) use(node string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inUse = node
}

func (l *nodeList) isLoaded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.loaded
}

func (l *nodeList) replace(addresses []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loaded = true
	l.known = nil
	for _, address := range addresses {
		if l.mayCall(address) {
			l.known = append(l.known, strings.TrimRight(address, "/"))
		}
	}
}

// mayCall allows plain HTTP only if the seed uses it, so that keys and documents never step down from HTTPS.
func (l *nodeList) mayCall(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	return u.Scheme == "https" || (u.Scheme == "http" && strings.HasPrefix(l.seed, "http:"))
}

// others returns the nodes to try in place of a failed one. They are shuffled, so that the failed node's
// clients do not all move to the same one.
func (l *nodeList) others(failed string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	nodes := slices.Clone(l.known)
	rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	if !slices.Contains(nodes, l.seed) {
		nodes = append(nodes, l.seed)
	}
	return slices.DeleteFunc(nodes, func(node string) bool { return node == failed })
}
