package cdc

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// format leads every stored batch and checkpoint chunk.
const format = 1

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// seal ends a record that begins with the format with its checksum.
func seal(record []byte) []byte { return le.AppendUint32(record, crc32.Checksum(record, castagnoli)) }

// unseal returns what stands between a record's format and its checksum.
func unseal(record []byte) ([]byte, error) {
	end := len(record) - crc32.Size
	switch {
	case end < 1 || crc32.Checksum(record[:end], castagnoli) != le.Uint32(record[end:]):
		return nil, ErrDamaged
	case record[0] != format:
		return nil, fmt.Errorf("the journal has format %d and this seatgrid reads format %d; upgrade seatgrid", record[0], format)
	}
	return record[1:end], nil
}

// Batch is every transaction after Prev, up to and including End. Heartbeats are transactions
// too, so a reader whose position is neither Prev nor one of these has met a gap or another history.
type Batch struct {
	Prev, End rail.Position
	// AsOf is when this process sent the latest of its marks that End has passed, or zero. Every
	// commit that finished before then is at or before End. The journal does not store it.
	AsOf clock.Instant
	// body holds each transaction: its position as a step from the last, then its changes.
	body []byte
}

// Add appends a transaction, which must follow End.
func (b *Batch) Add(at rail.Position, changes Changes) {
	b.body = appendStep(b.body, b.End, at)
	b.body = append(binary.AppendUvarint(b.body, uint64(len(changes))), changes...)
	b.End = at
}

// extend appends the batch that follows.
func (b *Batch) extend(next Batch) {
	b.body, b.End = append(b.body, next.body...), next.End
	b.AsOf = max(b.AsOf, next.AsOf)
}

// Size returns the batch's bytes.
func (b Batch) Size() int { return len(b.body) }

// Each passes the transactions to f in commit order, until f returns an error.
func (b Batch) Each(f func(at rail.Position, changes Changes) error) error {
	at := b.Prev
	for in := (cursor{rest: b.body}); len(in.rest) > 0; {
		at = in.step(at)
		changes := in.sized(in.uvarint())
		if in.failed {
			return ErrDamaged
		}
		if err := f(at, changes); err != nil {
			return err
		}
	}
	if at != b.End {
		return ErrDamaged
	}
	return nil
}

func appendStep(b []byte, from, to rail.Position) []byte {
	b = binary.AppendUvarint(b, uint64(to.Time-from.Time))
	b = binary.AppendUvarint(b, to.LSN-from.LSN)
	return binary.AppendUvarint(b, uint64(to.Part))
}

func (c *cursor) step(from rail.Position) rail.Position {
	return rail.Position{Time: from.Time + int64(c.uvarint()), LSN: from.LSN + c.uvarint(), Part: uint32(c.uvarint())}
}

// Encode returns the batch as the journal stores it and nodes send it.
func (b Batch) Encode() []byte {
	record := append(make([]byte, 0, 64+len(b.body)), format)
	record = appendStep(appendStep(record, rail.Position{}, b.Prev), b.Prev, b.End)
	return seal(append(record, b.body...))
}

// DecodeBatch reads a batch, which then shares the record's memory.
func DecodeBatch(record []byte) (b Batch, err error) {
	var in cursor
	if in.rest, err = unseal(record); err != nil {
		return Batch{}, err
	}
	b.Prev = in.step(rail.Position{})
	b.End = in.step(b.Prev)
	if b.body = in.sized(uint64(len(in.rest))); in.failed {
		return Batch{}, ErrDamaged
	}
	return b, nil
}
