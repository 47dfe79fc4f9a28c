package api

import (
	"context"
	"net"
	"strconv"

	"github.com/gin-gonic/gin"
)

// net/http writes a reply through a 4 KB buffer, so a typical answer costs two system calls and two
// packets. For replies between these sizes, gathering the pieces in memory is cheaper than the second call.
const gatherFrom, gatherUpTo = 3800, 64 << 10

// Gathering wraps a listener so that Send writes a reply in one piece.
func Gathering(listener net.Listener) net.Listener { return gatheringListener{listener} }

type gatheringListener struct{ net.Listener }

func (l gatheringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &gatheringConn{TCPConn: tcp}, err
	}
	return conn, err
}

// gatheringConn holds writes back while it has a buffer. Only the handler's goroutine writes to a
// plain HTTP/1 connection, so it needs no lock.
type gatheringConn struct {
	*net.TCPConn
	// held takes the writes in its body. While it is nil, they go straight out.
	held *requestBuffers
}

func (c *gatheringConn) Write(p []byte) (int, error) {
	if c.held == nil {
		return c.TCPConn.Write(p)
	}
	c.held.body = append(c.held.body, p...)
	return len(p), nil
}

type connKey struct{}

// withConn lets Send find a request's connection. It leaves a TLS connection out, because the goroutine
// that reads from one may write to it too.
func withConn(ctx context.Context, conn net.Conn) context.Context {
	if conn, ok := conn.(*gatheringConn); ok {
		return context.WithValue(ctx, connKey{}, conn)
	}
	return ctx
}

// jsonType is shared by all replies, to spare each an allocation.
var jsonType = []string{"application/json; charset=utf-8"}

// Send writes a finished JSON body. If that fails the caller has gone, and net/http will notice.
func Send(c *gin.Context, status int, body []byte) {
	header := c.Writer.Header()
	header["Content-Type"] = jsonType
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	c.Writer.WriteHeader(status)
	var conn *gatheringConn
	if gatherFrom < len(body) && len(body) < gatherUpTo {
		conn, _ = c.Request.Context().Value(connKey{}).(*gatheringConn)
	}
	if conn == nil {
		_, _ = c.Writer.Write(body)
		return
	}
	if call, admitted := c.Writer.(*admittedCall); admitted && len(body) > smallTransfer {
		// The body is in memory twice while it is sent. The call keeps a refusal, and answers with it.
		_ = call.sendLarge(2*len(body), func() { conn.sendGathered(call.ResponseWriter, body) })
		return
	}
	conn.sendGathered(c.Writer, body)
}

// sendGathered writes the headers and body of a reply to this connection in one system call.
func (c *gatheringConn) sendGathered(reply gin.ResponseWriter, body []byte) {
	buf := getBuffers()
	defer buf.release()
	buf.body = buf.body[:0]
	c.held = buf
	_, _ = reply.Write(body)
	reply.Flush()
	c.held = nil
	if _, err := c.Write(buf.body); err != nil {
		c.Close() // net/http believes the reply was sent, and must not send another after half of it
	}
}
