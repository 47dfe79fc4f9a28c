package rpc

import (
	"bufio"
	"crypto/tls"
	"errors"
	"runtime"
	"sync"
)

// maxQueuedBytes refuses calls to a node that has stopped reading.
const maxQueuedBytes = 16 << 20

var errCongested = errors.New("too many calls are queued")

// waiter says where a call's reply goes.
type waiter struct {
	replies chan<- Reply // always has room, so that delivering never blocks
	tag     int
}

// conn is the calling end of one connection. Callers queue their frames, one goroutine writes all
// that are queued in one system call, and another hands out the replies.
type conn struct {
	socket *tls.Conn
	wake   chan struct{} // tells the writer that queued is not empty; closed with the connection

	mu      sync.Mutex
	queued  []byte // whole frames that have not been written
	lastID  callID
	waiters map[callID]waiter // nil once the connection is closed
}

func newConn(socket *tls.Conn) *conn {
	c := &conn{socket: socket, wake: make(chan struct{}, 1), waiters: map[callID]waiter{}}
	go c.writeRequests()
	go c.readReplies()
	return c
}

// start queues a call. Unless it fails or is abandoned, exactly one reply reaches w.
func (c *conn) start(method Method, payload []byte, w waiter) (Pending, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiters == nil {
		return Pending{}, ErrNotConnected
	}
	if len(c.queued) > maxQueuedBytes {
		return Pending{}, errCongested
	}
	if len(c.queued) == 0 {
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
	c.lastID++
	c.waiters[c.lastID] = w
	c.queued = appendFrame(c.queued, frame{c.lastID, method, payload})
	return Pending{conn: c, id: c.lastID}, nil
}

// takeWaiter removes a call's waiter, and reports whether the call was still waiting.
func (c *conn) takeWaiter(id callID) (waiter, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w, waiting := c.waiters[id]
	delete(c.waiters, id)
	return w, waiting
}

func (c *conn) writeRequests() {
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

func (c *conn) readReplies() {
	in := bufio.NewReaderSize(c.socket, bufferBytes)
	for {
		f, err := readFrame(in, nil)
		if err != nil {
			c.close(err)
			return
		}
		w, waiting := c.takeWaiter(f.id)
		if !waiting {
			continue
		}
		if f.method == replyOK {
			w.replies <- Reply{Tag: w.tag, Payload: f.payload}
		} else {
			w.replies <- Reply{Tag: w.tag, Err: errors.New(string(f.payload))}
		}
	}
}

func (c *conn) closed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.waiters == nil
}

// close fails every waiting call with cause. Closing again does nothing.
func (c *conn) close(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiters == nil {
		return
	}
	for _, w := range c.waiters {
		w.replies <- Reply{Tag: w.tag, Err: cause}
	}
	c.waiters = nil
	close(c.wake)
	c.socket.NetConn().Close() // TLS's own Close writes an alert, which could block on a frozen node
}
