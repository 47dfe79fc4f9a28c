package gate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// A gate's reader can see one document twice while its holder walks through. If the gate sends no
// idempotency key, the second reading looks like a new passage, and would spend the passenger's next
// ticket. So a check without a key leaves its time on the ticket, in the place of a request's ID, and
// another such check soon afterwards is refused as AlreadyUsed. It is not admitted, because it may just
// as well come from a second person with the same document.

// rereadWindow is how long after a passage another check without a key counts as the same passage.
const rereadWindow = 10 * time.Second

// keylessID is the form of what a check without a key leaves on a ticket: its time, and a random number
// that keeps two checks of one second from passing for a request and its retry.
const keylessID = "at %d %x"

// stepID returns what a ticket will remember of a check.
func (r *Request) stepID() string {
	if r.ID != "" {
		return r.ID
	}
	return fmt.Sprintf(keylessID, int64(r.Now), rand.Uint64())
}

// findRereadTicket returns the ticket on which the passenger has only just passed this way, if neither
// that check nor this one has a key. Otherwise it returns noneChosen.
func (c *check) findRereadTicket(ctx context.Context) (int, error) {
	if c.request.ID != "" {
		return noneChosen, nil
	}
	for i := range c.tickets {
		t := &c.tickets[i]
		if !c.rules.serves(t) || !c.rules.used(t) {
			continue
		}
		id, err := c.takenBy(ctx, t)
		if err != nil {
			return noneChosen, err
		}
		if isRecentKeyless(id, c.request.Now) {
			return i, nil
		}
	}
	return noneChosen, nil
}

func isRecentKeyless(id string, now rail.Instant) bool {
	var (
		at     int64
		random uint64
	)
	_, err := fmt.Sscanf(id, keylessID, &at, &random)
	return err == nil && now < rail.Instant(at).Add(rereadWindow)
}

// takenBy returns the ID of the request that took a ticket through a step, or "".
func (s ticketStore) takenBy(ctx context.Context, id rail.TicketID, step step) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	row, err := s.selectRow(ctx, s.db.Pool.QueryRow, id, step)
	return row.takenBy, err
}
