package grid

import (
	"bytes"
	"hash/crc32"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/alloctest"
)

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

func FuzzRead(f *testing.F) {
	r, all := sampleRead()
	f.Add(appendRead(nil, r, all))
	g := sampleGrid()
	f.Fuzz(func(t *testing.T, b []byte) {
		alloctest.RequireProportional(t, b, func() {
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
		alloctest.RequireProportional(t, b, func() {
			r, all := sampleRead()
			_ = takeAnswers(r, all, b) // what it took before an error must be sound too
			pending := 0
			for i, it := range r.Items {
				require.True(t, bytes.Contains(b, r.Result(i)))
				if it.Outcome != Answered {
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
		alloctest.RequireProportional(t, b, func() {
			if c := EmptyCopy(); c.UnmarshalBinary(b) == nil {
				again, err := c.AppendBinary(nil)
				require.NoError(t, err)
				require.Equal(t, b, again)
			}
		})
	})
}
