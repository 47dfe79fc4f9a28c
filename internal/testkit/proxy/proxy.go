// Package proxy stands between a test and its own Postgres, and breaks the link on request.
package proxy

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
)

// link is the state of the simulated network between the clients and Postgres.
type link int

const (
	healthy link = iota
	frozen
	cut
)

// Proxy forwards connections that speak Postgres's protocol without TLS.
type Proxy struct {
	listener net.Listener
	target   string
	tamper   atomic.Pointer[func([]byte) [][]byte]
	running  sync.WaitGroup

	mu      sync.Mutex
	changed sync.Cond
	link    link
	conns   map[*net.TCPConn]bool
}

// Start forwards listenAddr, which may have port 0, to targetAddr.
func Start(listenAddr, targetAddr string) (*Proxy, error) {
	listener, err := net.Listen("tcp", listenAddr)
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, target: targetAddr, conns: map[*net.TCPConn]bool{}}
	p.changed.L = &p.mu
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.running.Go(func() { p.serve(client.(*net.TCPConn)) })
		}
	})
	return p, nil
}

// Addr returns the address that the proxy listens on.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// URL returns a database's URL through the proxy. It panics on one that does not parse.
func (p *Proxy) URL(dbURL string) string {
	u, err := url.Parse(dbURL)
	if err != nil {
		panic("proxy: the database URL does not parse")
	}
	query := u.Query()
	query.Set("sslmode", "disable")
	u.Host, u.RawQuery = p.Addr(), query.Encode()
	return u.String()
}

// Freeze holds every byte and hang-up, also of new connections, until Heal or Cut.
func (p *Proxy) Freeze() { p.set(frozen) }

// Cut resets every connection, and each new one until Heal or Freeze.
func (p *Proxy) Cut() { p.set(cut) }

// Heal lets bytes flow again.
func (p *Proxy) Heal() { p.set(healthy) }

// Close ends the proxy and its connections.
func (p *Proxy) Close() {
	p.listener.Close()
	p.Cut()
	p.running.Wait()
}

// Tamper replaces each pgoutput message with those that f returns. Every replication connection
// calls f from a goroutine of its own. nil ends the tampering.
func (p *Proxy) Tamper(f func(pgoutputMessage []byte) [][]byte) { p.tamper.Store(&f) }

func (p *Proxy) set(l link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.link = l
	if l == cut {
		for conn := range p.conns {
			reset(conn)
		}
		clear(p.conns)
	}
	p.changed.Broadcast()
}

func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0) // fails only on one that is closed already
	conn.Close()
}

func (p *Proxy) awaitThaw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.link == frozen {
		p.changed.Wait()
	}
}

// admit waits out a freeze, and reports whether the connection may go on.
func (p *Proxy) admit(conn *net.TCPConn) bool {
	p.awaitThaw()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.link == cut {
		reset(conn)
		return false
	}
	p.conns[conn] = true
	return true
}

func (p *Proxy) hangUp(conn *net.TCPConn) {
	p.awaitThaw()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, conn)
	conn.Close()
}

func (p *Proxy) serve(client *net.TCPConn) {
	if !p.admit(client) {
		return
	}
	defer p.hangUp(client)
	dialed, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	server := dialed.(*net.TCPConn)
	if !p.admit(server) {
		return
	}
	defer p.hangUp(server)
	p.running.Go(func() {
		_, _ = io.Copy(gated{p, server}, client) // however it ends, the server is told
		p.hangUp(server)
	})
	p.relay(bufio.NewWriter(gated{p, client}), bufio.NewReaderSize(server, 64<<10))
}

// gated is a writer that waits out a freeze.
type gated struct {
	proxy *Proxy
	to    io.Writer
}

func (g gated) Write(b []byte) (int, error) {
	g.proxy.awaitThaw()
	return g.to.Write(b)
}

// relay passes the server's messages on, until either end fails. It ignores errors from Write,
// because a bufio.Writer remembers them and the next Flush reports them.
func (p *Proxy) relay(out *bufio.Writer, in *bufio.Reader) {
	const (
		copyBoth, copyData, xLogData = 'W', 'd', 'w'
		xLogHeader                   = 25
	)
	defer out.Flush()
	send := func(kind byte, body []byte) {
		_, _ = out.Write(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(body)+4)))
		_, _ = out.Write(body)
	}
	var header [5]byte
	replicating := false
	for {
		// Flush before a read that may block, since the server may be waiting for the client's reply.
		if in.Buffered() == 0 && out.Flush() != nil {
			return
		}
		if _, err := io.ReadFull(in, header[:]); err != nil {
			return
		}
		kind := header[0]
		body := make([]byte, binary.BigEndian.Uint32(header[1:])-4)
		if _, err := io.ReadFull(in, body); err != nil {
			return
		}
		replicating = replicating || kind == copyBoth
		tamper := p.tamper.Load()
		if !replicating || tamper == nil || *tamper == nil || kind != copyData || body[0] != xLogData {
			send(kind, body)
			continue
		}
		for _, message := range (*tamper)(body[xLogHeader:]) {
			send(kind, slices.Concat(body[:xLogHeader], message))
		}
	}
}
