package webhook

import (
	"time"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
)

// Event is the body of a webhook about an order.
type Event struct {
	// ID is the same in every attempt.
	ID      string         `json:"id"`
	Type    string         `json:"type"`
	OrderID orderdb.ID     `json:"order_id"`
	Status  orderdb.Status `json:"status"`
	Reason  orderdb.Reason `json:"reason,omitempty"`
	At      time.Time      `json:"at"`
}

func newEvent(e orderdb.Event) Event {
	// An order has each status at most once, unless the repair after a failover gives it again.
	id := e.Order.String() + "." + string(e.Status)
	if e.Reason == orderdb.Failover {
		id += "." + string(e.Reason)
	}
	return Event{ID: id, Type: "order." + string(e.Status), OrderID: e.Order, Status: e.Status, Reason: e.Reason, At: e.At.UTC()}
}
