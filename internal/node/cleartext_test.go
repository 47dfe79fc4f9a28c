package node

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/internal/cleartext"
)

// The public address is reserved for documentation. Nothing here binds or dials it.
func TestPlainHTTPInPublicTakesAChoice(t *testing.T) {
	t.Parallel()
	for flag, set := range map[string]func(*Config){
		"--http":        func(c *Config) { c.HTTP = "203.0.113.7:8080" },
		"--advertise":   func(c *Config) { c.Advertise = "http://203.0.113.7:8080" },
		"--webhook-url": func(c *Config) { c.Selling.WebhookURL = "http://203.0.113.7/hook" },
	} {
		config := Defaults()
		set(&config)
		_, err := Start(t.Context(), nil, config)
		assert.ErrorIs(t, err, cleartext.ErrPublic, flag)
		assert.ErrorContains(t, err, flag)

		config.AllowPlainHTTP, config.Selling.AllowPlainWebhook = true, true
		_, err = config.httpAddress(config.HTTP)
		assert.NoError(t, err, flag)
		assert.NoError(t, config.checkURLs(t.Context()), flag)
	}
	for _, address := range []string{"0.0.0.0:8080", ":8080", "10.0.0.11:8080"} {
		_, err := new(HTTPConfig).httpAddress(address)
		assert.NoError(t, err, address)
	}
	_, err := (&HTTPConfig{TLSCert: "cert.pem"}).httpAddress("203.0.113.7:8443")
	assert.NoError(t, err)
}
