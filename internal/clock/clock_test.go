package clock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAClockMovesOnlyWhenBothWitnessesAgree(t *testing.T) {
	// A reading is how far each witness is from the true time, some time after the start.
	type reading struct{ after, machine, postgres time.Duration }
	const hour, minute, second = time.Hour, time.Minute, time.Second
	for name, test := range map[string]struct {
		readings []reading
		want     time.Duration
	}{
		"Postgres ahead for good":  {[]reading{{0, 0, hour}, {hour, 0, hour}}, 0},
		"Postgres behind for good": {[]reading{{0, 0, -hour}, {hour, 0, -hour}}, 0},
		"machine ahead for good":   {[]reading{{0, hour, 0}, {hour, hour, 0}}, 0},
		"machine behind for good":  {[]reading{{0, -hour, 0}, {hour, -hour, 0}}, 0},
		"machine a little ahead":   {[]reading{{0, 3 * second, 0}, {hour, 3 * second, 0}}, 0},
		"both ahead, twice briefly": {
			[]reading{{0, hour, hour}, {50 * second, hour, hour}, {51 * second, 0, 0}, {2 * minute, hour, hour}}, 0,
		},
		"both ahead for good":  {[]reading{{0, hour, hour}, {minute, hour, hour}}, hour},
		"both behind for good": {[]reading{{0, -hour, -hour}, {minute, -hour, -hour}}, -hour},
		"the earlier of two":   {[]reading{{0, 0, -2 * second}}, -2 * second},
	} {
		c, start := New(), Now()
		began := c.TimeOf(start)
		for _, r := range test.readings {
			truth := began.Add(r.after)
			c.correct(start.Add(r.after), truth.Add(r.machine), truth.Add(r.postgres))
		}
		assert.Equal(t, test.want, c.TimeOf(start).Sub(began), name)
	}
}

func TestATranslatedInstantKeepsItsAge(t *testing.T) {
	sent := Now().Add(-time.Second)
	received := Now().Add(400 * time.Hour) // the other process has run for longer
	assert.Equal(t, sent.Add(-time.Minute), Translate(received.Add(-time.Minute), received, sent))
	assert.Equal(t, sent.Add(time.Millisecond), Translate(received.Add(time.Millisecond), received, sent))
	assert.LessOrEqual(t, Translate(received.Add(time.Hour), received, sent), Now(), "nothing is fresher than now")
	assert.Zero(t, Translate(0, received, sent))
}

func TestAWallClockJumpNeverMakesDataYounger(t *testing.T) {
	defer jumps.Store(jumps.Load())
	c, before := New(), Now()
	// Moving the recorded lead one way is the same as the wall clock jumping the other.
	jump := func(by time.Duration) {
		known := jumps.Load()
		jumps.Store(&wallJumps{lead: known.lead - by, forward: known.forward})
	}
	jump(time.Hour)
	assert.GreaterOrEqual(t, before.Age(), time.Hour, "the machine may have been suspended")
	assert.WithinDuration(t, time.Now(), c.Now(), time.Minute)
	jump(-2 * time.Hour)
	assert.GreaterOrEqual(t, before.Age(), time.Hour)
	assert.WithinDuration(t, time.Now(), c.Now(), time.Minute)
}
