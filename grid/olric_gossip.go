package grid

import (
	"context"
	"log"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

// gossipTransport carries gossip's TCP streams over the cluster's TLS. Left to itself, memberlist
// buffers up to 20 MB from each of any number of strangers before it tries its key. UDP packets are
// small, and keep memberlist's own encryption.
type gossipTransport struct {
	// The field has the interface's type, so that memberlist cannot find the plain transport's other
	// way to dial.
	memberlist.Transport
	grid     *Grid
	streams  chan net.Conn
	closed   chan struct{}
	shutdown sync.Once
}

// listenForGossip opens the gossip port. The caller must shut the transport down.
func (g *Grid) listenForGossip(config *memberlist.Config, logger *log.Logger) (*gossipTransport, error) {
	plain, err := memberlist.NewNetTransport(&memberlist.NetTransportConfig{
		BindAddrs: []string{config.BindAddr}, BindPort: config.BindPort, Logger: logger,
	})
	if err != nil {
		return nil, err
	}
	t := &gossipTransport{Transport: plain, grid: g, streams: make(chan net.Conn), closed: make(chan struct{})}
	go t.accept()
	return t, nil
}

func (t *gossipTransport) accept() {
	for {
		select {
		case socket := <-t.Transport.StreamCh():
			go t.admit(socket)
		case <-t.closed:
			return
		}
	}
}

// admit hands a connection to memberlist once it is authenticated.
func (t *gossipTransport) admit(socket net.Conn) {
	secured := t.grid.credentials.Authenticate(socket)
	if secured.Handshake() != nil {
		return
	}
	select {
	case t.streams <- secured:
	case <-t.closed:
		socket.Close()
	}
}

func (t *gossipTransport) StreamCh() <-chan net.Conn { return t.streams }

func (t *gossipTransport) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	socket, err := t.grid.credentials.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return socket, nil
}

// Shutdown closes the port. Calling it again does nothing.
func (t *gossipTransport) Shutdown() (err error) {
	t.shutdown.Do(func() {
		// The plain transport waits until its last connection is taken, so accept must outlive it.
		err = t.Transport.Shutdown()
		close(t.closed)
	})
	return err
}
