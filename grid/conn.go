package grid

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"runtime"
	"sync"
	"time"
)

const (
	dialTimeout  = time.Second
	writeTimeout = 30 * time.Second
	// maxQueuedBytes refuses calls to a node that has stopped reading.
	maxQueuedBytes = 16 << 20
)

var (
	errNotConnected = errors.New("not connected")
	errCongested    = errors.New("too many calls are queued")
)

type reply struct {
	tag     int
	payload []byte
	err     error
}

type waiter struct {
	to  chan<- reply // has room for the reply
	tag int
}

// conn is the calling end of a connection. Concurrent calls share its writes.
type conn struct {
	socket *tls.Conn
	wake   chan struct{} // closed with the connection

	mu      sync.Mutex
	queued  []byte
	last    callID
	waiters map[callID]waiter // nil once closed
}

func dial(ctx context.Context, address string, config *tls.Config) (*conn, error) {
	socket, err := dialTLS(ctx, address, config)
	if err != nil {
		return nil, err
	}
	c := &conn{socket: socket, wake: make(chan struct{}, 1), waiters: map[callID]waiter{}}
	go c.write()
	go c.read()
	return c, nil
}

// start queues a call. Unless it fails or is forgotten, exactly one reply reaches w.
func (c *conn) start(method Method, payload []byte, w waiter) (callID, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.waiters == nil:
		return 0, errNotConnected
	case len(c.queued) > maxQueuedBytes:
		return 0, errCongested
	case len(c.queued) == 0:
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
	c.last++
	c.waiters[c.last] = w
	c.queued = appendFrame(c.queued, frame{c.last, method, payload})
	return c.last, nil
}

func (c *conn) call(ctx context.Context, method Method, payload []byte) ([]byte, error) {
	replies := make(chan reply, 1)
	id, err := c.start(method, payload, waiter{to: replies})
	if err != nil {
		return nil, err
	}
	select {
	case r := <-replies:
		return r.payload, r.err
	case <-ctx.Done():
		c.forget(id)
		return nil, ctx.Err()
	}
}

func (c *conn) forget(id callID) (waiter, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w, ok := c.waiters[id]
	delete(c.waiters, id)
	return w, ok
}

func (c *conn) write() {
	var batch []byte
	for range c.wake {
		runtime.Gosched() // lets the queries that are ready to run join this write
		c.mu.Lock()
		batch, c.queued = c.queued, batch[:0]
		c.mu.Unlock()
		if _, err := c.socket.Write(batch); err != nil {
			c.close(err)
		}
	}
}

func (c *conn) read() {
	in := bufio.NewReaderSize(c.socket, bufferBytes)
	for {
		f, err := readFrame(in, nil)
		if err != nil {
			c.close(err)
			return
		}
		w, ok := c.forget(f.id)
		switch {
		case ok && f.method == replyOK:
			w.to <- reply{tag: w.tag, payload: f.payload}
		case ok:
			w.to <- reply{tag: w.tag, err: errors.New(string(f.payload))}
		}
	}
}

func (c *conn) closed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.waiters == nil
}

func (c *conn) close(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiters == nil {
		return
	}
	for _, w := range c.waiters {
		w.to <- reply{tag: w.tag, err: cause}
	}
	c.waiters = nil
	close(c.wake)
	c.socket.NetConn().Close() // TLS's own goodbye could block on a frozen peer
}
