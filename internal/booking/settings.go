package booking

import (
	"context"
	"errors"
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/allocator"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/webhook"
)

// Settings are the operator's choices. The tags make them flags.
type Settings struct {
	HoldTime      time.Duration `default:"15m" help:"How long seats are held for payment."`
	QueueLimit    int           `default:"50000" help:"Most orders in one run's queue, and on its waitlist."`
	WebhookURL    string        `name:"webhook-url" and:"webhook" placeholder:"URL" help:"Where to post events about orders and tickets."`
	WebhookSecret string        `and:"webhook" placeholder:"SECRET" help:"What webhooks are signed with. Prefer the variable to the flag."`

	AllowPlainWebhook bool `help:"Post events over http:// even to a public address."`
}

func (s *Settings) validate() error {
	if s.HoldTime <= 0 || s.QueueLimit <= 0 {
		return errors.New("--hold-time and --queue-limit must be above zero")
	}
	return s.receiver().Validate()
}

// CheckWebhookAddress refuses a webhook that leads to a public address without TLS.
func (s *Settings) CheckWebhookAddress(ctx context.Context) error {
	return s.receiver().CheckAddress(ctx)
}

func (s *Settings) receiver() webhook.Receiver {
	return webhook.Receiver{URL: s.WebhookURL, Secret: s.WebhookSecret, AllowPlain: s.AllowPlainWebhook}
}

func (s *Settings) terms() orderdb.Terms {
	return orderdb.Terms{Hold: s.HoldTime, Notify: s.WebhookURL != ""}
}

// settingsInUse is the part of Config that can change while the service runs. It is replaced, never edited.
type settingsInUse struct {
	Settings
	WaitlistCutoff time.Duration
}

// UseSettings replaces the service's settings, for the work that follows.
func (s *Service) UseSettings(settings Settings, waitlistCutoff time.Duration) {
	s.settings.Store(&settingsInUse{settings, waitlistCutoff})
}

func (s *Service) terms() orderdb.Terms { return s.settings.Load().terms() }

func (s *Service) allocatorSettings() allocator.Settings {
	settings := s.settings.Load()
	return allocator.Settings{Terms: settings.terms(), WaitlistCutoff: settings.WaitlistCutoff, WaitlistLimit: settings.QueueLimit}
}
