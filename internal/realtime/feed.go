package realtime

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/seatgrid/seatgrid/internal/cleartext"
)

const (
	fetchTimeout = 20 * time.Second
	maxRedirects = 5
)

var (
	anyTransport = &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 2 * time.Minute}
	// guardedTransport refuses to reach a public address without TLS, also after a redirect.
	guardedTransport = cleartext.Transport(anyTransport)
)

// Feed is the operator's choices about trip updates. The tags make them flags.
type Feed struct {
	URL        string        `name:"realtime-url" placeholder:"URL" help:"Fetch GTFS-Realtime trip updates from this address."`
	Every      time.Duration `name:"realtime-every" default:"30s" help:"How often to fetch them."`
	MaxAge     time.Duration `name:"realtime-max-age" default:"10m" help:"How long after its timestamp a realtime message counts, whether fetched or posted."`
	AllowPlain bool          `name:"allow-plain-realtime" help:"Fetch them over http:// even from a public address."`
}

// Check says what is wrong with the settings. Every fetch checks the address too, but this tells the operator at once.
func (f Feed) Check(ctx context.Context) error {
	if f.MaxAge < time.Second {
		return errors.New("--realtime-max-age must be at least 1s")
	}
	if f.URL == "" {
		return nil
	}
	if f.Every < time.Second || f.Every >= f.MaxAge {
		return errors.New("--realtime-every must be at least 1s, and less than --realtime-max-age")
	}
	address, err := url.Parse(f.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("--realtime-url takes an address such as https://rail.example/trip-updates.pb")
	}
	if f.AllowPlain {
		return nil
	}
	if err := cleartext.CheckURL(ctx, f.URL); err != nil {
		return fmt.Errorf("--realtime-url: %w; use https://, or give --allow-plain-realtime to accept that", err)
	}
	return nil
}

// Fetch gets the feed's current message. Its errors leave out the URL, which may hold a token.
func (f Feed) Fetch(ctx context.Context) ([]byte, error) {
	message, err := f.fetch(ctx)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	return message, err
}

func (f Feed) fetch(ctx context.Context) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.URL, nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Timeout: fetchTimeout, Transport: guardedTransport, CheckRedirect: checkRedirect}
	if f.AllowPlain {
		client.Transport = anyTransport
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the feed's server answered %d", response.StatusCode)
	}
	message, err := io.ReadAll(io.LimitReader(response.Body, MaxMessageBytes+1))
	if len(message) > MaxMessageBytes {
		return nil, fmt.Errorf("the message is larger than the limit of %d bytes", MaxMessageBytes)
	}
	return message, err
}

// checkRedirect follows a redirect only within the server that the operator named. A feed's publisher
// must not be able to send a node to other addresses in the railway's network.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	named := earlier[0].URL
	if next.URL.Scheme != named.Scheme || next.URL.Host != named.Host {
		return fmt.Errorf("the feed has moved to %s://%s; give its new address as --realtime-url", next.URL.Scheme, next.URL.Host)
	}
	if len(earlier) > maxRedirects {
		return fmt.Errorf("the feed's server redirected more than %d times", maxRedirects)
	}
	return nil
}
