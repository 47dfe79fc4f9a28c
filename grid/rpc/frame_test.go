package rpc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/alloctest"
)

func FuzzFrame(f *testing.F) {
	f.Add(appendFrame(nil, frame{1, MethodRead, []byte("payload")}))
	f.Add(append(binary.LittleEndian.AppendUint32(nil, maxFrameBytes), "a promise of much more"...))
	f.Add(append(binary.LittleEndian.AppendUint32(nil, maxFrameBytes+1), "too long"...))
	f.Fuzz(func(t *testing.T, b []byte) {
		alloctest.RequireProportional(t, b, func() {
			if got, err := readFrame(bufio.NewReader(bytes.NewReader(b)), nil); err == nil {
				require.True(t, bytes.HasPrefix(b, appendFrame(nil, got)))
			}
		})
	})
}

// A change that fails this test needs a new Version.
func TestFrameLayout(t *testing.T) {
	require.Equal(t, "\x02\x00\x00\x00\x07\x00\x00\x00\x03hi", string(appendFrame(nil, frame{7, MethodCopy, []byte("hi")})))
}
