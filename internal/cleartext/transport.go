package cleartext

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"
)

const dialTimeout = 30 * time.Second

// Transport returns a transport like base that sends no http:// request to a public address.
// It replaces base's dialer for those requests, and judges the address that is really dialled.
func Transport(base *http.Transport) http.RoundTripper {
	plain := base.Clone()
	plain.DialContext = (&net.Dialer{Timeout: dialTimeout, Control: checkDial}).DialContext
	if base.Proxy != nil {
		plain.Proxy = func(r *http.Request) (*url.URL, error) {
			proxy, err := base.Proxy(r)
			if proxy != nil && err == nil {
				// The dialer sees only the proxy, which would carry the request on in the clear.
				err = CheckURL(r.Context(), r.URL.String())
			}
			return proxy, err
		}
	}
	return transport{secure: base, plain: plain}
}

type transport struct{ secure, plain *http.Transport }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == "http" {
		return t.plain.RoundTrip(r)
	}
	return t.secure.RoundTrip(r)
}

// checkDial runs after a name is resolved and before the socket connects.
func checkDial(_, address string, _ syscall.RawConn) error {
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return CheckAddr(net.TCPAddrFromAddrPort(at))
}
