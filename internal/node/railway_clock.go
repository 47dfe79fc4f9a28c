package node

import (
	"sync/atomic"
	"time"

	"github.com/seatgrid/seatgrid/internal/importer"
)

// clocksAgree compares wall times. Round(0) drops the monotonic reading, which would hide a jump.
func clocksAgree(a, b time.Time) bool { return a.Round(0).Sub(b).Abs() <= importer.ClockTolerance }

// railwayClock is a node's railway time. It follows a clock that may jump, but takes a jump only once
// the cluster has confirmed it. Until then it counts on from the last good reading, so nothing is
// swept, checkpointed or put on sale by a wrong time.
type railwayClock struct {
	// read is the underlying clock. It is set before the node starts any work.
	read func() time.Time
	// realTime is false in a rehearsal, where Postgres's clock says nothing about the railway's.
	realTime bool
	anchor   atomic.Pointer[clockAnchor]
}

// clockAnchor pairs a good railway time with a reading of the monotonic clock, which never jumps.
type clockAnchor struct{ railway, monotonic time.Time }

func newRailwayClock(config Config) *railwayClock {
	c := &railwayClock{}
	if config.Clock != nil {
		c.follow(config.Clock)
	} else {
		c.follow(ClockFrom(config.Now))
	}
	c.realTime = config.Now.IsZero() && clocksAgree(c.read(), time.Now())
	return c
}

// follow makes read the underlying clock, and trusts what it shows now.
func (c *railwayClock) follow(read func() time.Time) {
	c.read = read
	c.set(read())
}

// set says what the railway's time is now.
func (c *railwayClock) set(now time.Time) {
	c.anchor.Store(&clockAnchor{railway: now.Round(0), monotonic: time.Now()})
}

// clockReading is what a node says when it is asked the time.
type clockReading struct {
	// Own is what its underlying clock shows.
	Own time.Time `json:"own"`
	// Used is the time that it goes by. It equals Own unless that has jumped.
	Used time.Time `json:"used"`
}

func (r clockReading) jumped() bool { return !r.Own.Equal(r.Used) }

func (c *railwayClock) reading() clockReading {
	own := c.read()
	anchor := c.anchor.Load()
	expected := anchor.railway.Add(time.Since(anchor.monotonic))
	if !clocksAgree(own, expected) {
		return clockReading{Own: own, Used: expected}
	}
	return clockReading{Own: own, Used: own}
}

// Now returns the railway's time.
func (c *railwayClock) Now() time.Time { return c.reading().Used }
