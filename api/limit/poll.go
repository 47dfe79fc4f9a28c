package limit

import (
	"os"
	"runtime"
)

// poller lets a goroutine run at a low priority, which Go's scheduler does not offer.
//
// Go looks for sockets that are ready only when a processor has nothing else to run, or else every 10 ms.
// A goroutine that waits for a pipe of its own therefore goes on when a processor has fallen idle, and
// together with every goroutine whose socket has become ready. Only one goroutine at a time may use a poller.
type poller struct {
	reader, writer *os.File
}

// awaitIdle returns once the goroutines that were ready to run, or had data waiting, have had their turn.
func (p *poller) awaitIdle() {
	_ = p.awaitPoll() // without a pipe, as when file descriptors have run out, the yield alone must do
	runtime.Gosched() // go behind the others that the same poll woke
}

func (p *poller) awaitPoll() (err error) {
	if p.reader == nil {
		// The pipe is closed when the poller is collected.
		if p.reader, p.writer, err = os.Pipe(); err != nil {
			return err
		}
	}
	raw, err := p.reader.SyscallConn()
	if err != nil {
		return err
	}
	// An ordinary read would find the byte and not wait. A raw one that first reports "not done" waits for the poll.
	var (
		signal   [1]byte
		written  bool
		writeErr error
	)
	err = raw.Read(func(uintptr) (done bool) {
		if written {
			return true
		}
		written = true
		_, writeErr = p.writer.Write(signal[:])
		return writeErr != nil
	})
	if err != nil {
		return err
	}
	if writeErr != nil {
		return writeErr
	}
	_, err = p.reader.Read(signal[:])
	return err
}
