package api

import (
	"encoding/binary"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/state"
)

// RateLimits hold across the cluster. Zero turns one off.
type RateLimits struct {
	KeyLimit       int            `default:"100000" help:"Most calls a second with one gate or sales key, across the cluster."`
	PassengerLimit int            `default:"60" help:"Most orders a minute that name one passenger, across the cluster."`
	AddressLimit   int            `help:"Most public queries a second from one address, across the cluster; by default, any number."`
	TrustedProxy   []netip.Prefix `placeholder:"CIDR" help:"Proxies whose X-Forwarded-For names the client, such as 10.0.0.0/8."`
}

// Spender is a hash of a key, passenger or address.
type Spender uint64

// Spent is how much of their allowance spenders have used, in the time it takes to come back.
type Spent map[Spender]time.Duration

// forgetEvery is how often spenders with a full allowance are forgotten.
const forgetEvery = 10 * time.Second

// Limiter is the generic cell rate algorithm. Nodes exchange what was spent on them, so each decides
// from memory; what slips through between two exchanges is made up for by a longer wait.
type Limiter struct {
	mu      sync.Mutex
	started time.Time
	// restored is when each spender will have its full allowance again, counted from started.
	restored map[Spender]time.Duration
	untold   Spent
	forgetAt time.Duration
}

func newLimiter() *Limiter {
	return &Limiter{started: time.Now(), restored: map[Spender]time.Duration{}, untold: Spent{}}
}

// clock takes the lock's holder.
func (l *Limiter) clock() time.Duration {
	now := time.Since(l.started)
	if now >= l.forgetAt {
		l.forgetAt = now + forgetEvery
		maps.DeleteFunc(l.restored, func(_ Spender, at time.Duration) bool { return at <= now })
		maps.DeleteFunc(l.untold, func(who Spender, _ time.Duration) bool { return l.restored[who] == 0 })
	}
	return now
}

// spend charges all of the spenders, or none and says how long to wait.
func (l *Limiter) spend(limit int, period time.Duration, spenders ...Spender) (wait time.Duration) {
	if limit <= 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now, cost := l.clock(), period/time.Duration(limit)
	for _, who := range spenders {
		wait = max(wait, l.restored[who]+cost-period-now)
	}
	if wait == 0 {
		for _, who := range spenders {
			l.restored[who] = max(l.restored[who], now) + cost
			l.untold[who] += cost
		}
	}
	return wait
}

// TakeUnsent returns what was spent here since the last call, or nil.
func (l *Limiter) TakeUnsent() (spent Spent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.untold) > 0 {
		spent, l.untold = l.untold, Spent{}
	}
	return spent
}

// ApplyRemote charges what was spent on another node.
func (l *Limiter) ApplyRemote(spent Spent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.clock()
	for who, cost := range spent {
		l.restored[who] = max(l.restored[who], now) + cost
	}
}

func rateLimited(wait time.Duration, limit int, what string) error {
	if wait == 0 {
		return nil
	}
	p := problem(http.StatusTooManyRequests, "rate_limited", fmt.Sprintf("the limit is %d %s; wait as Retry-After says", limit, what))
	p.retryAfter = int((wait + time.Second - 1) / time.Second)
	return p
}

func (s *Server) limitKey(key *state.Key) error {
	limit := s.settings.Load().KeyLimit
	return rateLimited(s.Limiter.spend(limit, time.Second, Spender(binary.LittleEndian.Uint64(key.Hash[:]))), limit, "calls a second with one key")
}

func (s *Server) limitPassengers(documents orderdb.Documents) error {
	spenders := make([]Spender, documents.Len())
	for i := range spenders {
		hash := documents.At(i)
		spenders[i] = Spender(binary.LittleEndian.Uint64(hash[:]))
	}
	limit := s.settings.Load().PassengerLimit
	return rateLimited(s.Limiter.spend(limit, time.Minute, spenders...), limit, "orders a minute for one passenger")
}

// trustProxies replaces gin's default, which believes anybody's headers.
func (s *Server) trustProxies() {
	var proxies []string
	for _, prefix := range s.config.TrustedProxy {
		proxies = append(proxies, prefix.String())
	}
	s.engine.RemoteIPHeaders = []string{"X-Forwarded-For"}
	if err := s.engine.SetTrustedProxies(proxies); err != nil {
		panic(err) // they were parsed before
	}
}

// limitAddress counts an IPv6 network as one client, because one host can use all its addresses.
func (s *Server) limitAddress(c *gin.Context) error {
	address, _ := netip.ParseAddr(c.ClientIP())
	client := address.As16()
	if address.Unmap().Is6() {
		clear(client[8:])
	}
	limit := s.settings.Load().AddressLimit
	return rateLimited(s.Limiter.spend(limit, time.Second, Spender(xxhash.Sum64(client[:]))), limit, "queries a second from one address")
}
