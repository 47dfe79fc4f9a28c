package source

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Barrier finds a position in the change stream that is past everything committed so far. A consistent
// read waits for the grid to reach that position. Concurrent callers share one mark, so public queries
// cannot flood the source with commits.
type Barrier struct {
	Source *DB

	setUp sync.Once
	marks pace.Batcher[struct{}, rail.Position]
}

// markTimeout bounds the commit of one mark.
const markTimeout = 3 * time.Second

// Position returns a position that follows every commit that finished before the call.
func (b *Barrier) Position(ctx context.Context) (rail.Position, error) {
	b.setUp.Do(func() { b.marks.Do = b.commitMark })
	return b.marks.Call(ctx, struct{}{})
}

// commitMark answers a batch of callers with one mark. They all arrived before it is sent.
func (b *Barrier) commitMark(callers []struct{}) ([]rail.Position, error) {
	ctx, cancel := context.WithTimeout(context.Background(), markTimeout)
	defer cancel()
	position, err := b.Source.CommitMark(ctx, b.Source.Pool)
	if err != nil {
		return nil, fmt.Errorf("source %d does not answer: %w", b.Source.Number.Ordinal(), err)
	}
	return slices.Repeat([]rail.Position{position}, len(callers)), nil
}
