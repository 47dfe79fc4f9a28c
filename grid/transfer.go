package grid

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"sync"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/rail"
)

var (
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	errTransfer = errors.New("a transferred copy is damaged")
)

// FetchCopy loads a copy from another node, trying each that holds a current one. empty returns a
// copy with empty tables, for FetchCopy to fill.
func (g *Grid) FetchCopy(ctx context.Context, source rail.Source, p Partition, empty func() Copy) (Copy, error) {
	lastErr := errors.New("no peer holds it")
	for _, holder := range g.view.Load().currentHolders(source, p) {
		reply, err := g.Call(ctx, holder, rpc.MethodCopy, []byte{byte(source), byte(p)})
		if err != nil {
			lastErr = err
			continue
		}
		c := empty()
		if err := c.UnmarshalBinary(reply); err != nil {
			lastErr = err
			continue
		}
		return c, nil
	}
	return Copy{}, fmt.Errorf("fetch partition %d: %w", p, lastErr)
}

// transfers is the sending side of FetchCopy.
type transfers struct {
	// mu lets one copy be encoded at a time. A batch of changes then waits for at most one, however
	// many nodes are loading, and the encoding takes at most one core from queries.
	mu sync.Mutex
	// lastSize is that of the last encoded copy. Partitions are of about one size.
	lastSize int
}

// newBuffer returns room for the next copy. It writes to each page, so that the kernel provides the
// memory now and not while changes are waiting.
func (t *transfers) newBuffer() []byte {
	buffer := make([]byte, t.lastSize+t.lastSize/8)
	for i := 0; i < len(buffer); i += os.Getpagesize() {
		buffer[i] = 1
	}
	return buffer[:0]
}

func (g *Grid) serveCopy(_ context.Context, request []byte) ([]byte, error) {
	if len(request) != 2 || int(request[0]) >= len(g.sources) || request[1] >= Partitions {
		return nil, errMalformed
	}
	source, p := rail.Source(request[0]), Partition(request[1])

	g.transfers.mu.Lock()
	defer g.transfers.mu.Unlock()
	reply := g.transfers.newBuffer()
	err := errors.New("this node has no warm copy")
	g.sources[source].Scan(func(copies *Copies) {
		if copies[p].Warm() {
			reply, err = copies[p].appendUnchecked(reply)
		}
	})
	if err != nil {
		return nil, err
	}
	g.transfers.lastSize = len(reply)
	return appendChecksum(reply, 0), nil
}

// AppendBinary writes the position, the edition, the followed databases and each table with their
// lengths, and a checksum.
func (c *Copy) AppendBinary(b []byte) ([]byte, error) {
	start := len(b)
	b, err := c.appendUnchecked(b)
	if err != nil {
		return nil, err
	}
	return appendChecksum(b, start), nil
}

// appendUnchecked writes all but the checksum, which needs no lock.
func (c *Copy) appendUnchecked(b []byte) ([]byte, error) {
	b = appendPosition(b, c.Position)
	b = appendEdition(b, c.Edition)
	b = appendPosition(b, c.Revised)
	followed, err := json.Marshal(c.Followed.List())
	if err != nil {
		return nil, err
	}
	b = append(le.AppendUint32(b, uint32(len(followed))), followed...)
	for _, entries := range c.Entries {
		lengthAt := len(b)
		b = le.AppendUint32(b, 0)
		b, err = entries.AppendBinary(b)
		if err != nil {
			return nil, err
		}
		le.PutUint32(b[lengthAt:], uint32(len(b)-lengthAt-4))
	}
	return b, nil
}

// appendChecksum appends the checksum of b[start:].
func appendChecksum(b []byte, start int) []byte {
	return le.AppendUint32(b, crc32.Checksum(b[start:], castagnoli))
}

// UnmarshalBinary fills the copy's empty tables.
func (c *Copy) UnmarshalBinary(b []byte) error {
	end := len(b) - crc32.Size
	if end < 2*positionBytes+editionBytes || crc32.Checksum(b[:end], castagnoli) != le.Uint32(b[end:]) {
		return errTransfer
	}
	c.Position = decodePosition(b)
	c.Edition = decodeEdition(b[positionBytes:])
	c.Revised = decodePosition(b[positionBytes+editionBytes:])
	followed, tables, ok := cutSized(b[2*positionBytes+editionBytes : end])
	var databases []rail.FollowedDatabase
	if !ok || json.Unmarshal(followed, &databases) != nil {
		return errTransfer
	}
	c.Followed = newFollowed(databases)
	for _, entries := range c.Entries {
		table, rest, ok := cutSized(tables)
		if !ok {
			return errTransfer
		}
		if err := entries.UnmarshalBinary(table); err != nil {
			return err
		}
		tables = rest
	}
	if len(tables) > 0 {
		return errTransfer
	}
	return nil
}
