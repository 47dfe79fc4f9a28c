// Package clock tells a node how old something is, and what time it is, without letting one clock decide.
//
// The two questions have separate answers:
//
//   - An Instant measures age. It counts the time that passes in this process, and never goes back,
//     whatever any clock is set to. Staleness and lag are differences of Instants.
//   - A Clock gives the time of day, for as_of and for the journal. It also counts the time that
//     passes, and is corrected only while the machine's clock and Postgres's agree.
package clock

import (
	"math"
	"sync/atomic"
	"time"
)

// Instant is a moment in this process, in microseconds. It means nothing to another process:
// Translate carries one across. The zero Instant is before all others, and stands for "unknown".
type Instant int64

// firstInstant leaves room for any time.Duration before the process began.
const firstInstant Instant = 1 << 60

// smallestJump is far more than the time between reading the wall clock and the monotonic one.
const smallestJump = time.Second

var (
	processStart = time.Now()
	jumps        atomic.Pointer[wallJumps]
)

// wallJumps records how the wall clock has moved against the monotonic one.
type wallJumps struct {
	// lead is how far the wall clock was ahead after its last jump.
	lead time.Duration
	// forward is the sum of its jumps forward.
	forward time.Duration
}

func init() { jumps.Store(&wallJumps{}) }

// Now returns the present Instant.
//
// The monotonic clock stops while a machine is suspended, and on waking that looks the same as the
// wall clock being set forward. So every jump forward counts as time that has passed. If it was
// not, data looks too old until the next heartbeat, which is the safe mistake.
func Now() Instant {
	now := time.Now()
	running := now.Sub(processStart)
	lead := time.Duration(now.UnixNano()-processStart.UnixNano()) - running
	for {
		known := jumps.Load()
		jump := lead - known.lead
		if jump.Abs() < smallestJump {
			return firstInstant.Add(running + known.forward)
		}
		jumps.CompareAndSwap(known, &wallJumps{lead: lead, forward: known.forward + max(jump, 0)})
	}
}

// Add returns the Instant that is d later.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d.Microseconds()) }

// Age returns how long ago the Instant was. That of the zero Instant is about the longest Duration.
func (i Instant) Age() time.Duration {
	return time.Duration(min(Now()-i, math.MaxInt64/1000)) * time.Microsecond
}

// Translate turns an Instant of another process into one of ours. It takes the Instants at which we
// sent a call and at which they received it. The result is early by the call's time in transit, and
// never late, so data can only come out older than it is.
func Translate(theirs, received, sent Instant) Instant {
	if theirs == 0 {
		return 0
	}
	ours := sent + (theirs - received)
	if ours > sent {
		return min(ours, Now())
	}
	return ours
}
