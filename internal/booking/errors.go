package booking

import (
	"errors"
	"fmt"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/pace"
)

// The errors that callers tell apart with errors.Is.
var (
	ErrNoOrder  = errors.New("there is no order with that id")
	ErrNoTicket = errors.New("there is no ticket with that id")
	// ErrQueueFull refuses work that would only wait behind too much other work.
	ErrQueueFull = pace.ErrQueueFull
	// ErrKeyReused refuses a request whose idempotency key was first used for a different request.
	ErrKeyReused = errors.New("this Idempotency-Key was used for another request; give each order its own")
	// ErrTicketChanged says that another writer changed a ticket during its refund. A retry may succeed.
	ErrTicketChanged = errors.New("the ticket has just been changed; try again")
)

// InvalidError says that a request is wrong in itself, so that repeating it cannot help.
type InvalidError struct {
	Detail string
	// Candidates lists the values that would have been right, where there are few.
	Candidates []string
}

func (e *InvalidError) Error() string { return e.Detail }

func invalidf(format string, args ...any) error {
	return &InvalidError{Detail: fmt.Sprintf(format, args...)}
}

// RefusedError says that a request is well formed, but the state of a train, order or ticket forbids it.
type RefusedError struct {
	// Reason is stable, for programs. Detail is for people, and names no passenger.
	Reason orderdb.Reason
	Detail string
}

func (e *RefusedError) Error() string { return e.Detail }

func refused(reason orderdb.Reason, detail string) error {
	return &RefusedError{Reason: reason, Detail: detail}
}

// These reasons refuse a call, and are never stored with an order. They are part of the API.
const (
	reasonExpired     orderdb.Reason = "expired"
	reasonNotHeld     orderdb.Reason = "not_held"
	reasonAlreadyPaid orderdb.Reason = "already_paid"
	reasonUnpaid      orderdb.Reason = "unpaid"
	reasonAlreadyUsed orderdb.Reason = "already_used"
)
