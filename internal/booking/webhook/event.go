package webhook

import (
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

// Event is the body of a webhook.
type Event struct {
	// ID is the same in every attempt.
	ID      string              `json:"id"`
	Type    string              `json:"type"`
	OrderID orderdb.OrderID     `json:"order_id"`
	Status  orderdb.OrderStatus `json:"status"`
	Reason  orderdb.Reason      `json:"reason,omitempty"`
	At      time.Time           `json:"at"`
}
