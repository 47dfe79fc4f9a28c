package source

import (
	"context"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/cleartext"
)

// pipeTo is one end of an in-memory pipe that claims to lead to an address.
type pipeTo struct {
	net.Conn
	remote net.Addr
}

func (p pipeTo) RemoteAddr() net.Addr { return p.remote }

// firstMessageWithoutTLS plays a Postgres that has no TLS, and returns what its client opens with.
func firstMessageWithoutTLS(conn net.Conn) string {
	defer conn.Close()
	const tlsRequestBytes = 8
	message := make([]byte, 1024)
	n, _ := conn.Read(message)
	if n == tlsRequestBytes {
		_, _ = io.WriteString(conn, "N")
		return ""
	}
	return string(message[:n])
}

func TestAPublicDatabaseIsNeverCalledInTheClearByDefault(t *testing.T) {
	t.Parallel()
	for address, refused := range map[string]bool{
		"203.0.113.7/rail":                 true,
		"203.0.113.7/rail?sslmode=prefer":  true,
		"203.0.113.7/rail?sslmode=allow":   true,
		"203.0.113.7/rail?sslmode=disable": false,
		"10.0.0.5/rail":                    false,
		"127.0.0.1/rail":                   false,
	} {
		d, ok := parseURL("postgres://alice@" + address)
		require.True(t, ok)
		var servers sync.WaitGroup
		sent := make(chan string, 2)
		config := &d.config.ConnConfig.Config
		config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
		config.DialFunc = func(_ context.Context, _, address string) (net.Conn, error) {
			client, server := net.Pipe()
			servers.Go(func() { sent <- firstMessageWithoutTLS(server) })
			return pipeTo{client, net.TCPAddrFromAddrPort(netip.MustParseAddrPort(address))}, nil
		}
		_, err := pgconn.ConnectConfig(t.Context(), config)
		servers.Wait()
		close(sent)
		sentName := false
		for message := range sent {
			sentName = sentName || strings.Contains(message, "alice")
		}
		assert.Equal(t, !refused, sentName, address)
		if refused {
			assert.ErrorIs(t, err, cleartext.ErrPublic, address)
		}
	}
}
