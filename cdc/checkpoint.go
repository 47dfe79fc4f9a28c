package cdc

import (
	"context"

	"github.com/seatgrid/seatgrid/internal/state"
)

// Chunk is a piece of one partition's share of a checkpoint, while it is being written. Its record's
// content is just a sequence of changes. The zero Chunk is empty and ready for use.
type Chunk struct {
	// record is the format and the changes, or is empty before the first use.
	record []byte
}

// Add appends a change.
func (c *Chunk) Add(change *Change) {
	c.begin()
	c.record = Changes(c.record).Append(change)
}

// Size returns how many bytes the chunk takes so far.
func (c *Chunk) Size() int { return len(c.record) }

// Encode returns the record to store. It is valid until the chunk is next changed.
func (c *Chunk) Encode() []byte {
	c.begin()
	return appendChecksum(c.record)
}

// Reset empties the chunk, and keeps its memory.
func (c *Chunk) Reset() { c.record = c.record[:0] }

func (c *Chunk) begin() {
	if len(c.record) == 0 {
		c.record = append(c.record, format)
	}
}

// ReadCheckpoint passes f the changes that build one partition from nothing. A ticket among them may
// have its run or its passenger in another partition. f must copy whatever it keeps.
func ReadCheckpoint(ctx context.Context, journal state.Journal, id state.CheckpointID, partition uint8, f func(*Change)) error {
	var change Change
	return journal.ReadChunks(ctx, id, partition, func(record []byte) error {
		changes, err := recordContent(record)
		if err != nil {
			return err
		}
		return Changes(changes).Each(&change, f)
	})
}
