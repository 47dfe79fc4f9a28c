package limit

import (
	"maps"
	"sync"
	"time"
)

// Spender is a hash of an API key, a passenger or an address.
type Spender uint64

// Spent is how much of their allowance spenders have used, as the time that it takes to come back.
type Spent map[Spender]time.Duration

// forgetEvery is how often spenders with a full allowance are forgotten.
const forgetEvery = 10 * time.Second

// Limiter is the generic cell rate algorithm, which is a token bucket kept as one time for each
// spender. It is safe for concurrent use.
type Limiter struct {
	// started is the moment from which the times below are counted.
	started time.Time

	mu sync.Mutex
	// fullAt is when each spender will have its full allowance again. One that is absent has it now.
	fullAt map[Spender]time.Duration
	// unsent is what was spent on this node since the last TakeUnsent.
	unsent     Spent
	nextForget time.Duration
}

// NewLimiter returns a limiter in which everyone has a full allowance.
func NewLimiter() *Limiter {
	return &Limiter{started: time.Now(), fullAt: map[Spender]time.Duration{}, unsent: Spent{}}
}

// spend charges each of the spenders for one request, of which they may make limit in a period. If
// any of them has too little left, it charges none and returns how long to wait.
func (l *Limiter) spend(limit int, period time.Duration, spenders ...Spender) (wait time.Duration) {
	if limit <= 0 {
		return 0
	}
	cost := period / time.Duration(limit)
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Since(l.started)
	l.forgetIdle(now)
	for _, who := range spenders {
		wait = max(wait, l.fullAt[who]+cost-period-now)
	}
	if wait > 0 {
		return wait
	}
	for _, who := range spenders {
		l.fullAt[who] = max(l.fullAt[who], now) + cost
		l.unsent[who] += cost
	}
	return 0
}

// forgetIdle keeps the maps from growing without bound. The caller holds l.mu.
func (l *Limiter) forgetIdle(now time.Duration) {
	if now < l.nextForget {
		return
	}
	l.nextForget = now + forgetEvery
	maps.DeleteFunc(l.fullAt, func(_ Spender, at time.Duration) bool { return at <= now })
	maps.DeleteFunc(l.unsent, func(who Spender, _ time.Duration) bool { return l.fullAt[who] == 0 })
}

// TakeUnsent returns what was spent on this node since the last call, or nil.
func (l *Limiter) TakeUnsent() Spent {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unsent) == 0 {
		return nil
	}
	spent := l.unsent
	l.unsent = Spent{}
	return spent
}

// ApplyRemote charges what was spent on another node.
func (l *Limiter) ApplyRemote(spent Spent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Since(l.started)
	l.forgetIdle(now)
	for who, cost := range spent {
		l.fullAt[who] = max(l.fullAt[who], now) + cost
	}
}
