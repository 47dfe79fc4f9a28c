// Package cdctest holds what the tests of cdc and of its subpackages share.
package cdctest

import (
	"encoding/hex"
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Format1Chunk is a chunk of a checkpoint as users' databases hold it. Never edit it.
var Format1Chunk = Unhex(
	"01",                            // format
	"08 02000000 48570000",          // the edition
	"05 4857010000 04 04 0a00 2c01", // a run
	"01 22 4857010000 0500 01 03",   // a seat: a paid ticket without its id or document
	"9aa401d8",                      // CRC-32C
)

// Unhex reads hexadecimal fields, which may contain spaces.
func Unhex(fields ...string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(strings.Join(fields, ""), " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

// List decodes changes, and keeps only the fields that each operation sets.
func List(changes cdc.Changes) (list []cdc.Change, err error) {
	err = changes.Each(new(cdc.Change), func(c *cdc.Change) {
		each := cdc.Change{Op: c.Op, Before: c.Before, After: c.After}
		switch c.Op {
		case cdc.PutRun:
			each.Run, each.Run.ClassSeats = c.Run, append([]rail.ClassSize(nil), c.Run.ClassSeats...)
		case cdc.DeleteRun:
			each.Run.ID = c.Run.ID
		case cdc.SetEdition:
			each.Edition = c.Edition
		}
		list = append(list, each)
	})
	return list, err
}

// RequireFrugal requires f to allocate in proportion to its input. The runtime counts small objects
// a span at a time, hence the allowance.
func RequireFrugal(t *testing.T, inputBytes int, f func()) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	f()
	metrics.Read(sample)
	require.Less(t, sample[0].Value.Uint64()-before, uint64(1<<20+64*inputBytes))
}
