package realtime_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/realtime"
)

func TestFetchKeepsToItsLimits(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect left the feed's server") }))
	defer other.Close()
	routes := http.NewServeMux()
	routes.HandleFunc("/feed", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("message")) })
	routes.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, realtime.MaxMessageBytes+1)) })
	routes.Handle("/moved", http.RedirectHandler("/feed", http.StatusFound))
	routes.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	routes.Handle("/away", http.RedirectHandler(other.URL, http.StatusFound))
	server := httptest.NewServer(routes)
	defer server.Close()

	message, err := realtime.Feed{URL: server.URL + "/moved"}.Fetch(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "message", string(message))
	for path, cause := range map[string]string{"/huge": "larger than the limit", "/none": "answered 404", "/loop": "redirected more than", "/away": "has moved to"} {
		_, err := realtime.Feed{URL: server.URL + path + "?token=secret"}.Fetch(t.Context())
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "secret")
	}

	feed := realtime.Feed{URL: server.URL, Every: time.Second, MaxAge: time.Minute}
	require.NoError(t, feed.Check(t.Context()))
	feed.Every = time.Hour
	require.ErrorContains(t, feed.Check(t.Context()), "less than --realtime-max-age")
	feed.URL, feed.Every = "feed.pb", time.Second
	require.ErrorContains(t, feed.Check(t.Context()), "takes an address")
}
