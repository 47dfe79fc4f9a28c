package grid

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

// Handler serves one method. It may block; ctx ends when the caller's connection does.
type Handler func(ctx context.Context, request []byte) (reply []byte, err error)

// maxHandlers bounds the slow calls that one connection may have running.
const maxHandlers = 256

func (g *Grid) accept(ctx context.Context, listener net.Listener) {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of descriptors, which may pass
			sleep(ctx, 50*time.Millisecond)
			continue
		}
		g.tasks.Go(func() {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			context.AfterFunc(ctx, func() { socket.Close() })
			g.serve(ctx, g.authenticate(socket))
		})
	}
}

// serve answers reads in line, and writes their replies together once no request is waiting.
func (g *Grid) serve(ctx context.Context, socket *tls.Conn) {
	if socket.Handshake() != nil {
		return
	}
	var writing sync.Mutex
	write := func(frames []byte) {
		writing.Lock()
		defer writing.Unlock()
		if socket.SetWriteDeadline(time.Now().Add(writeTimeout)) == nil {
			if _, err := socket.Write(frames); err == nil {
				return
			}
		}
		socket.NetConn().Close()
	}
	var (
		in                    = bufio.NewReaderSize(socket, bufferBytes)
		slots                 = make(chan struct{}, maxHandlers)
		read                  Read
		buffer, answers, held []byte
	)
	for {
		f, err := readFrame(in, buffer[:0])
		if err != nil {
			return
		}
		if buffer = f.payload; f.method != methodRead {
			buffer = nil
			slots <- struct{}{}
			g.tasks.Go(func() {
				write(g.handle(ctx, f))
				<-slots
			})
		} else {
			if decodeRead(&read, f.payload) != nil {
				return
			}
			g.answerHere(&read)
			g.callsServed.Add(1)
			answers = appendAnswers(answers[:0], &read)
			held = appendFrame(held, frame{f.id, replyOK, answers})
		}
		if len(held) > 0 && (in.Buffered() == 0 || len(held) > bufferBytes) {
			write(held)
			held = held[:0]
		}
	}
}

func (g *Grid) handle(ctx context.Context, f frame) []byte {
	payload, err := g.callHere(ctx, f.method, f.payload)
	if err != nil {
		return appendFrame(nil, frame{f.id, replyError, []byte(err.Error())})
	}
	return appendFrame(nil, frame{f.id, replyOK, payload})
}

func (g *Grid) callHere(ctx context.Context, method Method, request []byte) ([]byte, error) {
	handler, ok := g.handlers[method]
	if !ok {
		return nil, fmt.Errorf("node %s does not know method %d", g.address, method)
	}
	return handler(ctx, request)
}

func sleep(ctx context.Context, d time.Duration) (alive bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
