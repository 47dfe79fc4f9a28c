package grid

import (
	"bufio"
	"bytes"
	"hash/crc32"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// inProportion fails if decoding allocates far more than the input's size.
func inProportion(t *testing.T, input []byte, decode func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	decode()
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20+32*len(input)))
}

func sampleRead() (r *Read, all []int32) {
	r = new(Read)
	r.Reset(0, Freshness{Oldest: 1, After: []rail.Position{{Time: 2, LSN: 3}}})
	r.Header = append(r.Header, "header"...)
	r.Add(0, HashKey([]byte("key")), 4, 5)
	r.Add(1, HashKey([]byte("other")), 6, 7)
	return r, []int32{0, 1}
}

func sampleGrid() *Grid {
	g := New(Config{Sources: 1, Answerers: [Kinds]Answerer{AnswerText, AnswerText}})
	g.Copies(0).Update(func(cs *Copies) { cs[HashKey([]byte("key")).Partition()] = TextCopy("key", "value") })
	return g
}

func FuzzFrame(f *testing.F) {
	f.Add(appendFrame(nil, frame{1, methodRead, []byte("payload")}))
	f.Add(append(le.AppendUint32(nil, maxFrameBytes), "a promise of much more"...))
	f.Add(append(le.AppendUint32(nil, maxFrameBytes+1), "too long"...))
	f.Fuzz(func(t *testing.T, b []byte) {
		inProportion(t, b, func() {
			if got, err := readFrame(bufio.NewReader(bytes.NewReader(b)), nil); err == nil {
				require.True(t, bytes.HasPrefix(b, appendFrame(nil, got)))
			}
		})
	})
}

func FuzzRead(f *testing.F) {
	r, all := sampleRead()
	f.Add(appendRead(nil, r, all))
	g := sampleGrid()
	f.Fuzz(func(t *testing.T, b []byte) {
		inProportion(t, b, func() {
			var served, asking Read
			if decodeRead(&served, b) != nil {
				return
			}
			var all []int32
			for i := range served.Items {
				all = append(all, int32(i))
			}
			require.Equal(t, b, appendRead(nil, &served, all))
			g.answerHere(&served)
			require.NoError(t, decodeRead(&asking, b))
			require.NoError(t, takeAnswers(&asking, all, appendAnswers(nil, &served)))
			require.Equal(t, served.pending, asking.pending)
		})
	})
}

func FuzzAnswers(f *testing.F) {
	r, _ := sampleRead()
	sampleGrid().answerHere(r)
	f.Add(appendAnswers(nil, r))
	f.Fuzz(func(t *testing.T, b []byte) {
		inProportion(t, b, func() {
			r, all := sampleRead()
			_ = takeAnswers(r, all, b) // what it took before an error must be sound too
			pending := 0
			for i, it := range r.Items {
				if require.True(t, bytes.Contains(b, r.Result(i))); it.Outcome != Answered {
					pending++
				}
			}
			require.Equal(t, pending, r.pending)
		})
	})
}

func FuzzCopy(f *testing.F) {
	c := TextCopy("key", "value")
	whole, err := c.AppendBinary(nil)
	require.NoError(f, err)
	f.Add(whole[:len(whole)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		// With a true checksum, so that the fuzzer gets past it.
		b := le.AppendUint32(bytes.Clone(body), crc32.Checksum(body, castagnoli))
		inProportion(t, b, func() {
			if c := EmptyCopy(); c.UnmarshalBinary(b) == nil {
				again, err := c.AppendBinary(nil)
				require.NoError(t, err)
				require.Equal(t, b, again)
			}
		})
	})
}
