package rpc

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

const (
	frameHeaderBytes = 9
	// maxFrameBytes fits one partition of a billion tickets.
	maxFrameBytes = 512 << 20
	bufferBytes   = 64 << 10
)

// callID pairs a reply with its request, within one connection.
type callID uint32

// frame is one request or reply. The comment on Method gives its layout.
type frame struct {
	id      callID
	method  Method
	payload []byte
}

func appendHeader(b []byte, f frame) []byte {
	b = binary.LittleEndian.AppendUint32(b, uint32(len(f.payload)))
	b = binary.LittleEndian.AppendUint32(b, uint32(f.id))
	return append(b, byte(f.method))
}

func appendFrame(b []byte, f frame) []byte {
	return append(appendHeader(b, f), f.payload...)
}

// readFrame reads the payload into buffer, which must be empty. The buffer grows only as the bytes
// really arrive, so a false length costs no memory.
func readFrame(r *bufio.Reader, buffer []byte) (frame, error) {
	header, err := r.Peek(frameHeaderBytes)
	if err != nil {
		return frame{}, err
	}
	size := int(binary.LittleEndian.Uint32(header))
	if size > maxFrameBytes {
		return frame{}, fmt.Errorf("a frame of %d bytes is too long", size)
	}
	f := frame{id: callID(binary.LittleEndian.Uint32(header[4:])), method: Method(header[8]), payload: buffer}
	if _, err := r.Discard(frameHeaderBytes); err != nil {
		return frame{}, err
	}
	for len(f.payload) < size {
		have := len(f.payload)
		more := min(size-have, max(3*have, bufferBytes))
		f.payload = slices.Grow(f.payload, more)[:have+more]
		if _, err := io.ReadFull(r, f.payload[have:]); err != nil {
			return frame{}, err
		}
	}
	return f, nil
}
