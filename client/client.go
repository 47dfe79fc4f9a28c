package client

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	defaultAttempts = 6
	defaultTimeout  = 15 * time.Second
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
	nodes   nodeList
	writes  ownWrites
}

// New returns a client of the cluster that server belongs to. A bare host:port means plain HTTP.
func New(server string, o Options) (*Client, error) {
	u, err := parseServer(server)
	if err != nil {
		return nil, err
	}
	o.Key = strings.TrimSpace(o.Key)
	o.Attempts = cmp.Or(o.Attempts, defaultAttempts)
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	if err := o.checkNode(u); err != nil {
		return nil, err
	}
	seed := strings.TrimRight(u.String(), "/")
	return &Client{
		options: o,
		http:    &http.Client{Transport: o.transport(), CheckRedirect: refuseRedirect},
		nodes:   nodeList{seed: seed, inUse: seed},
	}, nil
}

func parseServer(server string) (*url.URL, error) {
	server = strings.TrimSpace(server)
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	u, err := url.Parse(server)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") || u.RawQuery != "" || u.Fragment != "" {
		// The address is not repeated, because it may be a database's, with a password.
		return nil, errors.New("the server must be a node's HTTP address, such as http://127.0.0.1:8080")
	}
	return u, nil
}

// refuseRedirect follows no redirect. One could take the key to plain HTTP, and no node sends any.
func refuseRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
