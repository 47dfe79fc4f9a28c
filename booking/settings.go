package booking

import (
	"time"

	"github.com/seatgrid/seatgrid/store"
)

// settingsInUse is the part of Config that can change while the office runs.
type settingsInUse struct {
	Settings
	WaitlistCutoff time.Duration
}

// UseSettings replaces the settings that the office was made with, for the work that follows.
func (o *Office) UseSettings(settings Settings, waitlistCutoff time.Duration) {
	o.settings.Store(&settingsInUse{settings, waitlistCutoff})
}

func (o *Office) terms() store.Terms {
	settings := o.settings.Load()
	return store.Terms{Hold: settings.HoldTime, Notify: settings.WebhookURL != ""}
}
