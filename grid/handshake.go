package grid

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"
)

const (
	handshakeTimeout = 5 * time.Second
	// maxHandshakes bounds the connections that have yet to prove that they belong to the cluster.
	// TLS itself bounds what each of them may send.
	maxHandshakes = 256
)

// handshakes authenticates the incoming connections of all of a node's TCP ports.
type handshakes struct {
	mu sync.Mutex
	// recent is a ring that can end the latest handshakes, and oldest is its next slot. Ending a
	// handshake that is complete does nothing.
	recent [maxHandshakes]context.CancelFunc
	oldest int
}

// begin starts the server's side of TLS. The connection yields no byte until the caller has proved
// that it holds the cluster's key, and is closed if the caller cannot.
//
// At the limit the oldest handshake gives way. Refusing the newest would let a few idle strangers
// keep every real node out.
func (h *handshakes) begin(socket net.Conn, config *tls.Config) *tls.Conn {
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	h.mu.Lock()
	if endOldest := h.recent[h.oldest]; endOldest != nil {
		endOldest()
	}
	h.recent[h.oldest] = cancel
	h.oldest = (h.oldest + 1) % maxHandshakes
	h.mu.Unlock()

	secured := tls.Server(socket, config)
	go func() {
		defer cancel()
		if secured.HandshakeContext(ctx) != nil {
			socket.Close()
		}
	}()
	return secured
}

// authenticate puts an incoming connection behind the cluster's TLS.
func (g *Grid) authenticate(socket net.Conn) *tls.Conn { return g.handshakes.begin(socket, g.tls) }

// dialTLS connects to a port of another node. Each end proves that it holds the cluster's key.
func dialTLS(ctx context.Context, address string, config *tls.Config) (*tls.Conn, error) {
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: config}
	socket, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return socket.(*tls.Conn), nil
}
