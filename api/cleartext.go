package api

import (
	"net"
	"net/http"
	"net/netip"

	"github.com/seatgrid/seatgrid/internal/cleartext"
)

// crossedInTheClear reports whether a request came without TLS from one public address to another,
// as it can when a node listens on 0.0.0.0. A public caller alone proves nothing, because a balancer
// that ends TLS may keep the caller's address.
func crossedInTheClear(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok || r.TLS != nil || !cleartext.Public(local.AddrPort().Addr()) {
		return false
	}
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	sameMachine := remote.Addr().Unmap() == local.AddrPort().Addr().Unmap()
	return err == nil && cleartext.Public(remote.Addr()) && !sameMachine
}
