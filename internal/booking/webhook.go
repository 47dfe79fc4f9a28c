package booking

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
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/booking/webhook"
)

const (
	// eventLife is how long an event is tried before it is dropped.
	eventLife    = 72 * time.Hour
	eventsAtOnce = 16
	eventsARound = 128
	minSecret    = 16
)

func (s *Settings) check() error {
	if s.HoldTime <= 0 || s.QueueLimit <= 0 {
		return errors.New("--hold-time and --queue-limit must be above zero")
	}
	if s.WebhookURL == "" {
		return nil
	}
	if u, err := url.Parse(s.WebhookURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("--webhook-url takes an address such as https://sales.example/hooks/seatgrid")
	}
	if len(s.WebhookSecret) < minSecret {
		return fmt.Errorf("--webhook-url needs a --webhook-secret of at least %d characters; `openssl rand -hex 32` makes one", minSecret)
	}
	return nil
}

// deliverEvents empties the outbox, as far as the receiver allows.
func (d *desk) deliverEvents(ctx context.Context) error {
	for {
		settings := d.settings.Load()
		if settings.WebhookURL == "" {
			return nil
		}
		query, cancel := context.WithTimeout(ctx, queryTimeout)
		events, err := orderdb.In(d.DB).ClaimEvents(query, eventsARound)
		if cancel(); err != nil || len(events) == 0 {
			return err
		}
		var (
			posts    errgroup.Group
			mu       sync.Mutex
			finished []orderdb.EventID
		)
		posts.SetLimit(eventsAtOnce)
		for _, event := range events {
			posts.Go(func() error {
				result, err := "delivered", settings.post(ctx, event)
				if err != nil && time.Since(event.At) < eventLife {
					result = "failed"
				} else {
					if mu.Lock(); err != nil {
						result = "dropped"
					}
					finished = append(finished, event.ID)
					mu.Unlock()
				}
				d.metrics.webhooks.WithLabelValues(result).Inc()
				return err
			})
		}
		failure := posts.Wait()
		query, cancel = context.WithTimeout(ctx, queryTimeout)
		err = orderdb.In(d.DB).DeleteEvents(query, finished)
		if cancel(); err != nil || len(finished) == 0 {
			return errors.Join(failure, err)
		}
		d.complain(ctx, "deliver webhooks", failure)
	}
}

func (s *Settings) post(ctx context.Context, e orderdb.Event) error {
	// An order has each status at most once, unless it is given again after a failover.
	id := e.Order.String() + "." + string(e.Status)
	if e.Reason == orderdb.Failover {
		id += "." + string(e.Reason)
	}
	body, err := json.Marshal(webhook.Event{ID: id, Type: "order." + string(e.Status), OrderID: e.Order, Status: e.Status, Reason: e.Reason, At: e.At.UTC()})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.WebhookURL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, []byte(s.WebhookSecret))
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Seatgrid-Timestamp", timestamp)
	request.Header.Set("Seatgrid-Signature", hex.EncodeToString(mac.Sum(nil)))
	response, err := s.webhookClient().Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // the address may hold a token
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection can be reused
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}
