package client

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/seatgrid/seatgrid/internal/cleartext"
)

// ErrPlainHTTP is the refusal to send a key to a public address without TLS. See Options.AllowPlainHTTP.
var ErrPlainHTTP = errors.New("the API key was not sent")

// guardedTransport is shared, so that clients share their connections as they do with the default one.
var guardedTransport = sync.OnceValue(func() http.RoundTripper {
	if base, ok := http.DefaultTransport.(*http.Transport); ok {
		return cleartext.Transport(base)
	}
	return http.DefaultTransport // the program has put its own in place
})

func (o *Options) guardsKey() bool { return o.Key != "" && !o.AllowPlainHTTP }

func (o *Options) transport() http.RoundTripper {
	if o.Transport == nil && o.guardsKey() {
		return guardedTransport()
	}
	return o.Transport
}

// checkNode refuses a node that is plainly public, whichever transport would call it.
func (o *Options) checkNode(node *url.URL) error {
	if !o.guardsKey() {
		return nil
	}
	if err := cleartext.CheckLiteral(node); err != nil {
		return keyNotSent(err)
	}
	return nil
}

func keyNotSent(cause error) error {
	return fmt.Errorf("%w: %w; use https://", ErrPlainHTTP, cause)
}
