package rpc

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// ErrNotConnected says that there is no connection to the node.
var ErrNotConnected = errors.New("not connected")

// Client calls one other node, over a connection for each lane. It is safe for concurrent use.
type Client struct {
	hostPort    string
	credentials *Credentials
	lanes       [laneCount]struct {
		dialing sync.Mutex
		conn    atomic.Pointer[conn] // nil until the lane's first call
	}
}

// NewClient returns a client of the Server at hostPort. It connects when it is first used.
func NewClient(hostPort string, credentials *Credentials) *Client {
	return &Client{hostPort: hostPort, credentials: credentials}
}

// Call sends a request and waits for its reply, connecting first if it must. It never retries.
func (c *Client) Call(ctx context.Context, method Method, request []byte) ([]byte, error) {
	conn, err := c.connect(ctx, methods[method].lane)
	if err != nil {
		return nil, err
	}
	replies := make(chan Reply, 1)
	call, err := conn.start(method, request, waiter{replies: replies})
	if err != nil {
		return nil, err
	}
	select {
	case reply := <-replies:
		return reply.Payload, reply.Err
	case <-ctx.Done():
		call.Abandon()
		return nil, ctx.Err()
	}
}

// Reply is the outcome of a call.
type Reply struct {
	// Tag is the number that the caller gave to StartRead.
	Tag     int
	Payload []byte
	Err     error
}

// StartRead sends a MethodRead without waiting, and does not keep request. Unless it fails or the
// call is abandoned, exactly one Reply is sent on replies, which must have room for it.
//
// It never dials, so that a dead node costs a query nothing. A call of MethodHoldings connects it.
func (c *Client) StartRead(request []byte, replies chan<- Reply, tag int) (Pending, error) {
	conn := c.lanes[readLane].conn.Load()
	if conn == nil {
		return Pending{}, ErrNotConnected
	}
	return conn.start(MethodRead, request, waiter{replies: replies, tag: tag})
}

// Pending is a call that has been sent. The zero value stands for no call.
type Pending struct {
	conn *conn
	id   callID
}

// Abandon stops waiting for the reply. One that has just arrived may still be delivered.
func (p Pending) Abandon() { p.conn.takeWaiter(p.id) }

// Disconnect fails the calls under way with cause. A later Call connects again.
func (c *Client) Disconnect(cause error) {
	for i := range c.lanes {
		if conn := c.lanes[i].conn.Load(); conn != nil {
			conn.close(cause)
		}
	}
}

func (c *Client) connect(ctx context.Context, which lane) (*conn, error) {
	lane := &c.lanes[which]
	lane.dialing.Lock()
	defer lane.dialing.Unlock()
	if conn := lane.conn.Load(); conn != nil && !conn.closed() {
		return conn, nil
	}
	socket, err := c.credentials.Dial(ctx, c.hostPort)
	if err != nil {
		return nil, err
	}
	conn := newConn(socket)
	lane.conn.Store(conn)
	return conn, nil
}
