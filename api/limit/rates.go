package limit

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// Rates hold across the cluster. Zero turns one off. The tags make them flags.
type Rates struct {
	KeyLimit       int            `default:"100000" help:"Most calls a second with one gate or sales key, across the cluster."`
	PassengerLimit int            `default:"60" help:"Most orders a minute that name one passenger, across the cluster."`
	AddressLimit   int            `help:"Most public queries a second from one address, across the cluster; by default, any number."`
	TrustedProxy   []netip.Prefix `placeholder:"CIDR" help:"Proxies whose X-Forwarded-For names the client, such as 10.0.0.0/8."`
}

// ExceededError refuses a request that is past a limit. The request has not been charged.
type ExceededError struct {
	// Wait is how long it will be until the request is within the limit.
	Wait time.Duration

	limit int
	unit  string
}

func (e *ExceededError) Error() string { return fmt.Sprintf("the limit is %d %s", e.limit, e.unit) }

// exceeded returns nil if there is nothing to wait for.
func exceeded(wait time.Duration, limit int, unit string) error {
	if wait == 0 {
		return nil
	}
	return &ExceededError{Wait: wait, limit: limit, unit: unit}
}

// ChargeKey counts a call against an API key, given by its SHA-256 hash.
func (l *Limiter) ChargeKey(rates *Rates, keyHash [32]byte) error {
	wait := l.spend(rates.KeyLimit, time.Second, Spender(binary.LittleEndian.Uint64(keyHash[:])))
	return exceeded(wait, rates.KeyLimit, "calls a second with one key")
}

// ChargePassengers counts an order against all of its passengers, or against none.
func (l *Limiter) ChargePassengers(rates *Rates, passengers []rail.DocumentHash) error {
	spenders := make([]Spender, len(passengers))
	for i, hash := range passengers {
		spenders[i] = Spender(binary.LittleEndian.Uint64(hash[:]))
	}
	wait := l.spend(rates.PassengerLimit, time.Minute, spenders...)
	return exceeded(wait, rates.PassengerLimit, "orders a minute for one passenger")
}

// ChargeAddress counts a public query against a client. An IPv6 /64 network is one client, because
// one host can use all of its addresses.
func (l *Limiter) ChargeAddress(rates *Rates, address netip.Addr) error {
	client := address.As16()
	if address.Unmap().Is6() {
		clear(client[8:])
	}
	wait := l.spend(rates.AddressLimit, time.Second, Spender(xxhash.Sum64(client[:])))
	return exceeded(wait, rates.AddressLimit, "queries a second from one address")
}
