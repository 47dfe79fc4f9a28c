package grid_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"net"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// connectPlainly opens a connection without TLS to one of the ports of a node that the test started.
func connectPlainly(t *testing.T, g *grid.Grid, offset uint16) net.Conn {
	t.Helper()
	at := netip.MustParseAddrPort(string(g.Address()))
	socket, err := net.Dial("tcp", netip.AddrPortFrom(at.Addr(), at.Port()+offset).String())
	require.NoError(t, err)
	t.Cleanup(func() { socket.Close() })
	require.NoError(t, socket.SetDeadline(time.Now().Add(4*time.Second))) // within the handshake's own timeout
	return socket
}

func requireClosedUnanswered(t *testing.T, socket net.Conn) {
	t.Helper()
	reply, err := io.ReadAll(socket)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded, "the node kept the connection open")
	require.Empty(t, string(reply))
}

func TestPortsServeOnlyTheCluster(t *testing.T) {
	t.Parallel()
	grids := start(t, 3)
	target, newcomer := grids[0], newGrid(t, secret())

	t.Run("plain commands are not parsed", func(t *testing.T) {
		for _, command := range []string{
			"*1\r\n$9223372036854775807\r\nx\r\n",
			"AUTH " + hex.EncodeToString(secret()("olric password")) + "\r\nPING\r\n",
		} {
			socket := connectPlainly(t, target, 0)
			_, err := io.WriteString(socket, command)
			require.NoError(t, err)
			requireClosedUnanswered(t, socket)
		}
	})

	t.Run("a long message is not buffered", func(t *testing.T) {
		// Each opening announces 16 MB in its port's own protocol.
		for offset, opening := range []string{"*1\r\n$16777216\r\n", "\x0a\x01\x00\x00\x00", "\x00\x00\x00\x01"} {
			socket := connectPlainly(t, target, uint16(offset))
			_, err := socket.Write(append([]byte(opening), bytes.Repeat([]byte("x"), 15<<20)...))
			require.Error(t, err, "port +%d", offset)
			require.NotErrorIs(t, err, os.ErrDeadlineExceeded, "port +%d", offset)
		}
	})

	t.Run("idle strangers give way to newer connections", func(t *testing.T) {
		first := connectPlainly(t, target, 0)
		for range rpc.MaxHandshakes {
			connectPlainly(t, target, 0)
		}
		requireClosedUnanswered(t, first)
		grids = append(grids, join(t, newcomer, target))
	})

	t.Run("Olric's Get still works between members", func(t *testing.T) {
		awaitUnited(t, grids...)
		for _, g := range grids {
			hold(t, g, "value")
		}
		testcluster.Await(t, func(t *assert.CollectT) {
			for _, g := range grids {
				value, err := g.Get(context.Background(), "key")
				require.NoError(t, err)
				require.Equal(t, "value", string(value))
			}
		})
	})
}
