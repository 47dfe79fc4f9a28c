package client_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/client"
)

// New calls nobody, so none of these addresses is dialled.
func TestAKeyGoesToAPublicServerOnlyOverTLS(t *testing.T) {
	open := func(server string, o client.Options) error {
		_, err := client.New(server, o)
		return err
	}
	keyed := client.Options{Key: "sg_KEY"}
	assert.ErrorIs(t, open("http://203.0.113.7:8080", keyed), client.ErrPlainHTTP)
	assert.ErrorIs(t, open("[2001:db8::1]:8080", keyed), client.ErrPlainHTTP)
	assert.NoError(t, open("https://203.0.113.7", keyed))
	assert.NoError(t, open("http://10.0.0.11:8080", keyed))
	assert.NoError(t, open("http://203.0.113.7:8080", client.Options{}))
	assert.NoError(t, open("http://203.0.113.7:8080", client.Options{Key: "sg_KEY", AllowPlainHTTP: true}))
}
