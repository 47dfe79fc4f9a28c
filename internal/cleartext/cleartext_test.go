package cleartext

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The public addresses are those reserved for documentation, and no test connects to one.
func TestOnlyPublicAddressesAreRefused(t *testing.T) {
	for text, public := range map[string]bool{
		"127.0.0.1": false, "::1": false, "0.0.0.0": false, "::": false, "10.0.0.11": false, "172.18.0.2": false, "192.168.1.1": false,
		"100.64.0.1": false, "fd00::1": false, "fe80::1": false, "::ffff:10.0.0.11": false,
		"203.0.113.7": true, "::ffff:203.0.113.7": true, "2001:db8::1": true,
	} {
		at := netip.AddrPortFrom(netip.MustParseAddr(text), 80)
		for _, err := range []error{
			CheckAddr(net.TCPAddrFromAddrPort(at)),
			CheckURL(t.Context(), "HTTP://"+at.String()+"/hook"),
			CheckLiteral(&url.URL{Scheme: "http", Host: at.String()}),
			checkDial("tcp", at.String(), nil),
		} {
			if public {
				assert.ErrorIs(t, err, ErrPublic, text)
			} else {
				assert.NoError(t, err, text)
			}
		}
		assert.NoError(t, CheckURL(t.Context(), "https://"+at.String()), text)
	}
	assert.NoError(t, CheckAddr(&net.UnixAddr{Name: "/run/postgresql/.s.PGSQL.5432"}))
}

func TestAProxyDoesNotHideAPublicAddress(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))
	defer proxy.Close()
	proxyURL, err := url.Parse(proxy.URL)
	require.NoError(t, err)
	client := http.Client{Transport: Transport(&http.Transport{Proxy: http.ProxyURL(proxyURL)})}
	get := func(address string) error {
		response, err := client.Get(address)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	assert.NoError(t, get("http://127.0.0.1:8080/"))
	assert.ErrorIs(t, get("http://203.0.113.7/"), ErrPublic)
}
