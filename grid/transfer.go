package grid

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/rail"
)

var (
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	errTransfer = errors.New("a transferred copy is damaged")
)

// FetchCopy loads a copy, trying each peer that holds one. empty makes its tables.
func (g *Grid) FetchCopy(ctx context.Context, source rail.Source, p Partition, empty func() Copy) (Copy, error) {
	err := errors.New("no peer holds it")
	for _, address := range g.view.Load().holderAddresses(source, p) {
		var reply []byte
		if reply, err = g.Call(ctx, address, rpc.MethodCopy, []byte{byte(source), byte(p)}); err != nil {
			continue
		}
		c := empty()
		if err = c.UnmarshalBinary(reply); err == nil {
			return c, nil
		}
	}
	return Copy{}, fmt.Errorf("fetch partition %d: %w", p, err)
}

func (g *Grid) serveCopy(_ context.Context, request []byte) (reply []byte, err error) {
	if len(request) != 2 || int(request[0]) >= len(g.shelves) || request[1] >= Partitions {
		return nil, errMalformed
	}
	g.shelves[request[0]].View(func(cs *Copies) {
		if c := &cs[request[1]]; c.Warm() {
			reply, err = c.AppendBinary(nil)
		} else {
			err = errors.New("this node has no warm copy")
		}
	})
	return reply, err
}

// AppendBinary writes the position, the edition, each table with its length, and a checksum.
func (c *Copy) AppendBinary(b []byte) (_ []byte, err error) {
	start := len(b)
	b = appendEdition(appendPosition(b, c.Position), c.Edition)
	for _, entries := range c.Entries {
		at := len(b)
		if b, err = entries.AppendBinary(le.AppendUint32(b, 0)); err != nil {
			return nil, err
		}
		le.PutUint32(b[at:], uint32(len(b)-at-4))
	}
	return le.AppendUint32(b, crc32.Checksum(b[start:], castagnoli)), nil
}

// UnmarshalBinary fills the copy's empty tables.
func (c *Copy) UnmarshalBinary(b []byte) error {
	end := len(b) - 4
	if end < positionBytes+editionBytes || crc32.Checksum(b[:end], castagnoli) != le.Uint32(b[end:]) {
		return errTransfer
	}
	c.Position, c.Edition, b = decodePosition(b), decodeEdition(b[positionBytes:]), b[positionBytes+editionBytes:end]
	for _, entries := range c.Entries {
		table, rest, ok := cutSized(b)
		if !ok {
			return errTransfer
		}
		if err := entries.UnmarshalBinary(table); err != nil {
			return err
		}
		b = rest
	}
	if len(b) > 0 {
		return errTransfer
	}
	return nil
}

// cutSized splits off a field that follows its 32-bit length.
func cutSized(b []byte) (field, rest []byte, ok bool) {
	if len(b) < 4 || uint64(le.Uint32(b)) > uint64(len(b)-4) {
		return nil, nil, false
	}
	end := 4 + int(le.Uint32(b))
	return b[4:end], b[end:], true
}
