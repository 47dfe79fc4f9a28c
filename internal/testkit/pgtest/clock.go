package pgtest

import (
	"testing"

	"github.com/seatgrid/seatgrid/internal/demo/postgres"
)

// ServerWithClock starts a server whose clock the test may step with SetClockOffset.
// It skips the test on a machine that lacks libfaketime.
func ServerWithClock(t testing.TB, options Options) *postgres.Server {
	t.Helper()
	if !postgres.CanStepClock() {
		t.Skip(postgres.ErrNoFaketime)
	}
	options.SteppableClock = true
	return Server(t, options)
}
