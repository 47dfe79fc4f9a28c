package allocator

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Config is everything that an allocator depends on.
type Config struct {
	// Holder names this process in the lease. No other process may use the same name, even later.
	Holder string
	// Node returns this node's address.
	Node func() string
	// Stores has the orders of every source, by its number.
	Stores []orderdb.Store
	// Railway returns the node's timetable, or nil before the first import.
	Railway  func() *compute.Railway
	Now      func() rail.Instant
	Settings func() Settings

	Tickets       TicketsFunc
	Cancelled     CancelledFunc
	SoldElsewhere SoldElsewhereFunc

	// Settle brings a head and its parts into agreement, given the id of any one of them.
	Settle func(context.Context, orderdb.ID) error
	// Decided announces the orders to which a batch gave a status, waitlisted included. The parts
	// of an order of several legs are left out. It must not block.
	Decided func(...orderdb.ID)
	// Sold hands a committed batch's sales to Candidate.SoldIn on the other nodes. It must not block.
	Sold func(rail.Source, orderdb.PassengerRides)
	// SendWebhooks empties a source's outbox.
	SendWebhooks func(context.Context, orderdb.Store) error

	// Outcomes counts orders by the status that they were taken to. Metrics gets the allocator's own.
	Outcomes *prometheus.CounterVec
	Metrics  prometheus.Registerer
	Failures *pace.FailureLog
	Log      *slog.Logger
}

// Settings may change while the allocator runs. Each batch reads them anew.
type Settings struct {
	Terms          orderdb.Terms
	WaitlistCutoff time.Duration
	WaitlistLimit  int
}

// TicketsFunc visits the live tickets that passengers have in a source, as the grid knows them. With
// latest, it succeeds only if they include every commit so far.
type TicketsFunc func(
	ctx context.Context, railway *compute.Railway, source rail.Source, passengers []rail.DocumentHash, latest bool, visit func(rail.Ticket),
) error

// CancelledFunc returns those of the rides' runs that are cancelled, as the grid knows them. latest is
// as for TicketsFunc.
type CancelledFunc func(ctx context.Context, railway *compute.Railway, rides []timetable.Ride, latest bool) ([]rail.RunID, error)

// SoldElsewhereFunc reports whether the railway's own databases sell a run's train.
type SoldElsewhereFunc func(*compute.Railway, rail.RunID) bool
