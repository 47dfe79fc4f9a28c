package clock

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MaxSkew is how far two clocks may differ and still agree.
	MaxSkew = 5 * time.Second
	// settleFor is how long both clocks must show a new time before a Clock follows them. They may
	// be one clock, on a machine that runs both the node and Postgres.
	settleFor = time.Minute
	// precision is the smallest error worth correcting, because as_of is given in milliseconds.
	precision = time.Millisecond
)

// Clock is a node's time of day. It starts at the machine's time, and from then on counts the time
// that passes. A step of the machine's clock alone, or of Postgres's alone, does not move it.
type Clock struct {
	// origin is the time of day at processStart, in Unix microseconds.
	origin atomic.Int64

	mu sync.Mutex
	// disputedSince is when both clocks began to show another time than this one, or zero.
	disputedSince Instant
}

// New returns a Clock that shows the machine's time.
func New() *Clock {
	c := &Clock{}
	now := time.Now()
	running := now.Sub(processStart) // by the monotonic clock
	c.origin.Store(now.Add(-running).UnixMicro())
	return c
}

// Now returns the time of day.
func (c *Clock) Now() time.Time { return c.TimeOf(Now()) }

// TimeOf returns the time of day at an Instant. For one from before the wall clock jumped forward,
// the result is too early.
func (c *Clock) TimeOf(i Instant) time.Time {
	running := int64(i-firstInstant) - jumps.Load().forward.Microseconds()
	return time.UnixMicro(c.origin.Load() + running).UTC()
}

// Agree reports whether two clocks show about the same time.
func Agree(a, b time.Time) bool { return a.Sub(b).Abs() <= MaxSkew }

// Correct takes what the machine's clock and Postgres's show now. If they agree, the Clock follows
// the earlier, so that an as_of claims too much only when both are ahead.
func (c *Clock) Correct(machine, postgres time.Time) { c.correct(Now(), machine, postgres) }

func (c *Clock) correct(now Instant, machine, postgres time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !Agree(machine, postgres) {
		c.disputedSince = 0
		return
	}
	own := c.TimeOf(now)
	correction := min(machine.Sub(own), postgres.Sub(own))
	// The limit is lower for a correction forward, because that makes as_of claim more.
	large := correction > smallestJump || correction < -MaxSkew
	if large {
		if c.disputedSince == 0 {
			c.disputedSince = now
		}
		if now < c.disputedSince.Add(settleFor) {
			return
		}
	}
	c.disputedSince = 0
	if correction.Abs() >= precision {
		c.origin.Add(correction.Microseconds())
	}
}
