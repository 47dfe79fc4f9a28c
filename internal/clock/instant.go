package clock

import (
	"math"
	"sync/atomic"
	"time"
)

// Instant is a moment in this process, in microseconds. It means nothing to another process:
// Translate carries one across. The zero Instant is before all others, and stands for "unknown".
type Instant int64

// firstInstant is when the process began. It is so large that subtracting any time.Duration from it
// still gives more than the zero Instant.
const firstInstant Instant = 1 << 60

// smallestJump is the least movement of the wall clock, against the monotonic one, that counts as a
// jump. It is far more than the time that passes between reading the one and the other.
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
		return min(ours, Now()) // they waited before replying, and their clock may run faster than ours
	}
	return ours
}
