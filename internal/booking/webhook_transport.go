package booking

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/seatgrid/seatgrid/internal/cleartext"
)

var (
	anyWebhookTransport     = &http.Transport{MaxIdleConnsPerHost: eventsAtOnce, IdleConnTimeout: time.Minute}
	guardedWebhookTransport = cleartext.Transport(anyWebhookTransport)
)

// webhookClient follows no redirect, so an event goes to the operator's address and no other.
func (s *Settings) webhookClient() *http.Client {
	transport := guardedWebhookTransport
	if s.AllowPlainWebhook {
		transport = anyWebhookTransport
	}
	return &http.Client{
		Timeout:       5 * time.Second,
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// CheckWebhookAddress refuses a webhook that leads to a public address without TLS. Every delivery is
// checked too, but this tells the operator before any event is held up.
func (s *Settings) CheckWebhookAddress(ctx context.Context) error {
	if s.AllowPlainWebhook {
		return nil
	}
	if err := cleartext.CheckURL(ctx, s.WebhookURL); err != nil {
		return fmt.Errorf("--webhook-url: %w; use https://, or give --allow-plain-webhook to accept that", err)
	}
	return nil
}
