package booking

import (
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

// settingsInUse is the part of Config that can change while the office runs.
type settingsInUse struct {
	Settings
	WaitlistCutoff time.Duration
}

// UseSettings replaces the settings that the office was made with, for the work that follows.
func (o *Service) UseSettings(settings Settings, waitlistCutoff time.Duration) {
	o.settings.Store(&settingsInUse{settings, waitlistCutoff})
}

func (o *Service) terms() orderdb.Terms {
	settings := o.settings.Load()
	return orderdb.Terms{Hold: settings.HoldTime, Notify: settings.WebhookURL != ""}
}
