package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/seatgrid/seatgrid/internal/cleartext"
)

const (
	minSecretLength = 16
	postTimeout     = 5 * time.Second
)

var (
	anyTransport = &http.Transport{MaxIdleConnsPerHost: postsAtOnce, IdleConnTimeout: time.Minute}
	// guardedTransport refuses to reach a public address without TLS.
	guardedTransport = cleartext.Transport(anyTransport)
)

// Receiver is where events go. With no URL, webhooks are off.
type Receiver struct {
	URL    string
	Secret string
	// AllowPlain permits http:// even to a public address.
	AllowPlain bool
}

// Validate says what is wrong with the settings, without using the network.
func (r Receiver) Validate() error {
	if r.URL == "" {
		return nil
	}
	address, err := url.Parse(r.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("--webhook-url takes an address such as https://sales.example/hooks/seatgrid")
	}
	if len(r.Secret) < minSecretLength {
		return fmt.Errorf("--webhook-url needs a --webhook-secret of at least %d characters; `openssl rand -hex 32` makes one", minSecretLength)
	}
	return nil
}

// CheckAddress refuses a URL that leads to a public address without TLS. Every delivery is checked too,
// but this tells the operator before any event is held up.
func (r Receiver) CheckAddress(ctx context.Context) error {
	if r.AllowPlain {
		return nil
	}
	if err := cleartext.CheckURL(ctx, r.URL); err != nil {
		return fmt.Errorf("--webhook-url: %w; use https://, or give --allow-plain-webhook to accept that", err)
	}
	return nil
}

// client follows no redirect, so an event goes to the operator's address and no other.
func (r Receiver) client() *http.Client {
	transport := guardedTransport
	if r.AllowPlain {
		transport = anyTransport
	}
	return &http.Client{
		Timeout:       postTimeout,
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// sign covers the timestamp too, so that the receiver can refuse an old request that is sent again.
func (r Receiver) sign(timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(r.Secret))
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}

func (r Receiver) post(ctx context.Context, event any) error {
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Seatgrid-Timestamp", timestamp)
	request.Header.Set("Seatgrid-Signature", r.sign(timestamp, body))
	response, err := r.client().Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the URL, which may hold a token
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection can be reused
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}
