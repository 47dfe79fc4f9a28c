package cdc

import (
	"encoding/binary"
	"slices"

	"github.com/seatgrid/seatgrid/cdc/internal/cursor"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// BatchBytes is about the most that a reader gets at once, and so applies under one lock. A single
// transaction, or part of one, can make a batch larger.
const BatchBytes = 512 << 10

// Batch is every transaction after Prev, up to and including End. It is one link of the chain that
// the package's overview describes.
type Batch struct {
	// Prev equals End if the batch is empty, and is before it otherwise.
	Prev, End rail.Position
	// AsOf is an instant of this process. Every commit that finished before then is at or before
	// End. It is zero if no such instant is known, and Encode leaves it out.
	AsOf clock.Instant
	// body holds, for each transaction, the step to its position, the size of its changes, and those.
	body []byte
}

// EmptyBatch returns a batch that begins and ends at a position.
func EmptyBatch(at rail.Position) Batch { return Batch{Prev: at, End: at} }

// Add appends a transaction, which must follow End. It copies the changes.
func (b *Batch) Add(at rail.Position, changes Changes) {
	b.body = appendStep(b.body, b.End, at)
	b.body = binary.AppendUvarint(b.body, uint64(len(changes)))
	b.body = append(b.body, changes...)
	b.End = at
}

// Size returns how many bytes the batch's transactions take.
func (b Batch) Size() int { return len(b.body) }

// Each passes the transactions to f in commit order, until f returns an error.
func (b Batch) Each(f func(at rail.Position, changes Changes) error) error {
	at := b.Prev
	in := cursor.New(b.body)
	for in.Len() > 0 {
		at = readStep(&in, at)
		changes := in.Sized(in.Uvarint())
		if in.Failed() {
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

// Join makes one batch of the first few, and says how many it took: at least one, and more while
// they fit in BatchBytes. Each of the batches must begin at the end of the one before.
func Join(batches []Batch) (joined Batch, count int) {
	joined = batches[0]
	joined.body = slices.Clip(joined.body) // others may be reading the first batch, so extend must copy it
	for count = 1; count < len(batches); count++ {
		if joined.Size()+batches[count].Size() > BatchBytes {
			break
		}
		joined.extend(batches[count])
	}
	return joined, count
}

// extend appends the batch that begins at b.End.
func (b *Batch) extend(next Batch) {
	b.body = append(b.body, next.body...)
	b.End = next.End
	b.AsOf = max(b.AsOf, next.AsOf)
}

// Encode returns the record that the journal stores and nodes send. Its content is the step from
// the zero position to Prev, the step from there to End, and the transactions.
func (b Batch) Encode() []byte {
	const envelopeBytes = 64 // room for the format, two steps and the checksum
	record := make([]byte, 0, envelopeBytes+len(b.body))
	record = append(record, format)
	record = appendStep(record, rail.Position{}, b.Prev)
	record = appendStep(record, b.Prev, b.End)
	record = append(record, b.body...)
	return appendChecksum(record)
}

// DecodeBatch reads what Encode wrote. The batch shares the record's memory.
func DecodeBatch(record []byte) (Batch, error) {
	content, err := recordContent(record)
	if err != nil {
		return Batch{}, err
	}
	in := cursor.New(content)
	var b Batch
	b.Prev = readStep(&in, rail.Position{})
	b.End = readStep(&in, b.Prev)
	b.body = in.Sized(uint64(in.Len()))
	if in.Failed() {
		return Batch{}, ErrDamaged
	}
	return b, nil
}

// appendStep writes a position as its difference from an earlier one, which takes only a few bytes.
func appendStep(b []byte, from, to rail.Position) []byte {
	b = binary.AppendUvarint(b, uint64(to.Time-from.Time))
	b = binary.AppendUvarint(b, to.LSN-from.LSN)
	return binary.AppendUvarint(b, uint64(to.Part))
}

func readStep(in *cursor.Cursor, from rail.Position) (to rail.Position) {
	to.Time = from.Time + int64(in.Uvarint())
	to.LSN = from.LSN + in.Uvarint()
	to.Part = uint32(in.Uvarint())
	return to
}
