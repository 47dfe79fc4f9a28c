package cleartext

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

const lookupTimeout = 2 * time.Second

// ErrPublic refuses traffic without TLS to or from a public address.
var ErrPublic = errors.New("a public address, so traffic without TLS could be read on the way")

// sharedSpace (RFC 6598) is not routed on the internet. Overlay networks and Kubernetes use it.
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

// Public reports whether an address lies beyond loopback and private networks. A wildcard
// address, such as 0.0.0.0, is not public.
func Public(address netip.Addr) bool {
	address = address.Unmap()
	return address.IsGlobalUnicast() && !address.IsPrivate() && !sharedSpace.Contains(address)
}

// CheckAddr refuses a socket's address if it is public. A Unix socket never is.
func CheckAddr(address net.Addr) error {
	if tcp, ok := address.(*net.TCPAddr); ok && Public(tcp.AddrPort().Addr()) {
		return refusal(tcp.IP.String())
	}
	return nil
}

// CheckURL refuses an http:// URL whose host has a public address. A name that does not resolve
// passes, so this gives an early message and does not replace Transport.
func CheckURL(ctx context.Context, text string) error {
	u, err := url.Parse(text)
	plainHTTP := err == nil && u.Scheme == "http" // whoever uses a malformed URL reports it
	if plainHTTP && resolvesToPublic(ctx, u.Hostname()) {
		return refusal(u.Hostname())
	}
	return nil
}

// CheckLiteral refuses an http:// URL whose host is written as a public IP address. It looks up no name.
func CheckLiteral(u *url.URL) error {
	address, err := netip.ParseAddr(u.Hostname())
	isLiteral := err == nil
	if isLiteral && u.Scheme == "http" && Public(address) {
		return refusal(u.Hostname())
	}
	return nil
}

func resolvesToPublic(ctx context.Context, host string) bool {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // a failure gives no addresses
	return slices.ContainsFunc(addresses, Public)
}

func refusal(host string) error { return fmt.Errorf("%s is %w", host, ErrPublic) }
