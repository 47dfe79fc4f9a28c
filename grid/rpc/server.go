package rpc

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	writeTimeout = 30 * time.Second
	acceptPause  = 50 * time.Millisecond
	// maxHandlers bounds the handlers that one connection may have running.
	maxHandlers = 256
)

// Handler serves one method, on a goroutine of its own. It may block. ctx ends when the caller's
// connection does.
type Handler func(ctx context.Context, request []byte) (reply []byte, err error)

// ReadHandler serves MethodRead for one connection, one request at a time, and must not block. The
// request and the reply are valid only until its next call. An error closes the connection.
type ReadHandler func(request []byte) (reply []byte, err error)

// Server answers the calls of other nodes.
type Server struct {
	newReadHandler func() ReadHandler
	handlers       map[Method]Handler
	running        sync.WaitGroup
}

// NewServer returns a server that calls newReadHandler once for each connection, so that a
// ReadHandler can reuse its buffers without a lock.
func NewServer(newReadHandler func() ReadHandler) *Server {
	return &Server{newReadHandler: newReadHandler, handlers: map[Method]Handler{}}
}

// Handle sets the handler of a method. Call it before Serve.
func (s *Server) Handle(method Method, handler Handler) { s.handlers[method] = handler }

// Call runs a method's handler directly, as when a node calls itself.
func (s *Server) Call(ctx context.Context, method Method, request []byte) ([]byte, error) {
	handler, known := s.handlers[method]
	if !known {
		return nil, fmt.Errorf("the node does not serve method %s", method)
	}
	return handler(ctx, request)
}

// Serve answers calls until ctx ends. It then closes the listener and waits for the handlers.
func (s *Server) Serve(ctx context.Context, listener net.Listener, credentials *Credentials) {
	defer s.running.Wait()
	stop := context.AfterFunc(ctx, func() { listener.Close() })
	defer stop()
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // most likely out of file descriptors, which may pass
			pace.Sleep(ctx, acceptPause)
			continue
		}
		s.running.Go(func() {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			context.AfterFunc(ctx, func() { socket.Close() })
			s.serveConn(ctx, credentials.Authenticate(socket))
		})
	}
}

// serveConn answers reads on its own goroutine, and writes their replies together once no request
// is waiting. Every other call gets a goroutine.
func (s *Server) serveConn(ctx context.Context, socket *tls.Conn) {
	if socket.Handshake() != nil {
		return
	}
	var (
		in         = bufio.NewReaderSize(socket, bufferBytes)
		out        = &replyWriter{socket: socket}
		slots      = make(chan struct{}, maxHandlers)
		answerRead = s.newReadHandler()
		buffer     []byte // for the next request's payload
		unsent     []byte // frames that reply to reads
	)
	for {
		request, err := readFrame(in, buffer[:0])
		if err != nil {
			return
		}
		if request.method == MethodRead {
			buffer = request.payload
			reply, err := answerRead(request.payload)
			if err != nil {
				return
			}
			unsent = appendFrame(unsent, frame{request.id, replyOK, reply})
		} else {
			buffer = nil // the handler now owns the payload
			slots <- struct{}{}
			s.running.Go(func() {
				out.writeFrame(s.answer(ctx, request))
				<-slots
			})
		}
		if len(unsent) > 0 && (in.Buffered() == 0 || len(unsent) > bufferBytes) {
			out.write(unsent)
			unsent = unsent[:0]
		}
	}
}

func (s *Server) answer(ctx context.Context, request frame) frame {
	reply, err := s.Call(ctx, request.method, request.payload)
	if err != nil {
		return frame{request.id, replyError, []byte(err.Error())}
	}
	return frame{request.id, replyOK, reply}
}

// replyWriter lets the goroutines that serve one connection write whole frames in turn.
type replyWriter struct {
	mu     sync.Mutex
	socket *tls.Conn
}

// writeFrame sends a small frame in one write, and a large one without copying its payload.
func (w *replyWriter) writeFrame(f frame) {
	if len(f.payload) <= bufferBytes {
		w.write(appendFrame(nil, f))
	} else {
		w.write(appendHeader(nil, f), f.payload)
	}
}

// write closes the connection if it fails, which is how the caller learns of the failure.
func (w *replyWriter) write(parts ...[]byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.socket.SetWriteDeadline(time.Now().Add(writeTimeout))
	for _, part := range parts {
		if err == nil {
			_, err = w.socket.Write(part)
		}
	}
	if err != nil {
		w.socket.NetConn().Close()
	}
}
