package node

import (
	"context"
	"fmt"
	"net"

	"github.com/seatgrid/seatgrid/internal/cleartext"
)

// httpAddress resolves --http, and refuses to serve a public address without TLS unless asked to.
func (f *HTTPConfig) httpAddress(text string) (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", text)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --http", err)
	}
	if err := cleartext.CheckAddr(address); err != nil && f.TLSCert == "" && !f.AllowPlainHTTP {
		return nil, fmt.Errorf("--http: %w; give --tls-cert and --tls-key, or --allow-plain-http to accept that", err)
	}
	return address, nil
}

// checkURLs refuses an --advertise, --realtime-url or --webhook-url that leads to a public address without TLS.
func (c *Config) checkURLs(ctx context.Context) error {
	if !c.AllowPlainHTTP {
		if err := cleartext.CheckURL(ctx, c.Advertise); err != nil {
			return fmt.Errorf("--advertise: %w; use https://, or give --allow-plain-http to accept that", err)
		}
	}
	if err := c.Realtime.Check(ctx); err != nil {
		return err
	}
	return c.Selling.CheckWebhookAddress(ctx)
}
