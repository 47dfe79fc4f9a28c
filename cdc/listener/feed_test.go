package listener

import (
	"context"
	"math/rand/v2"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/rail"
)

func nth(n int) rail.Position { return rail.Position{Time: int64(n), LSN: uint64(n)} }

// drain journals all that a feed has.
func drain(f *feed) (batches []cdc.Batch) {
	for {
		batch, n := f.unjournalled(true)
		if n == 0 {
			return batches
		}
		f.confirm(batch, n)
		batches = append(batches, batch)
	}
}

func TestTheFeedGivesReadersAndJournalEveryTransactionOnce(t *testing.T) {
	random, f := rand.New(rand.NewPCG(1, 0)), newFeed(nth(0))
	added, read, journalled := 0, 0, 0
	follow := func(b cdc.Batch, reached *int) {
		require.False(t, nth(*reached).Before(b.Prev))
		require.NoError(t, b.Each(func(at rail.Position, changes cdc.Changes) error {
			if nth(*reached).Before(at) {
				*reached++
				require.Equal(t, nth(*reached), at)
				require.Equal(t, byte(*reached), changes[0])
			}
			return nil
		}))
	}
	for range 3000 {
		switch dice := random.IntN(10); {
		case dice < 7:
			added++
			changes := make(cdc.Changes, 1+random.IntN(1<<random.IntN(19)))
			changes[0] = byte(added)
			require.NoError(t, f.add(t.Context(), nth(added), changes, 0))
		case dice < 9:
			for read < added {
				batch, err := f.since(t.Context(), nth(read))
				require.NoError(t, err)
				require.True(t, nth(read).Before(batch.End))
				follow(batch, &read)
			}
		default:
			for _, batch := range drain(f) {
				require.Equal(t, nth(journalled), batch.Prev)
				follow(batch, &journalled)
			}
			require.Equal(t, added, journalled)
			require.Zero(t, f.unjournalledBytes)
			require.LessOrEqual(t, f.journalledBytes, keptBytes)
		}
	}
	_, err := f.since(t.Context(), nth(0))
	require.ErrorIs(t, err, errTooOld, "a reader that stalls holds no memory")
}

func TestTheFeedKeepsABoundedNumberOfHeartbeats(t *testing.T) {
	f := newFeed(nth(0))
	for n := range 2 * keptBatches {
		require.NoError(t, f.add(t.Context(), nth(n+1), nil, 0))
		drain(f)
	}
	require.Len(t, f.batches, keptBatches)
}

func TestHeartbeatsAloneWaitForAnIdleWrite(t *testing.T) {
	f := newFeed(nth(0))
	require.NoError(t, f.add(t.Context(), nth(1), nil, 0))
	_, n := f.unjournalled(false)
	require.Zero(t, n)
	require.NoError(t, f.add(t.Context(), nth(2), cdc.Changes{byte(cdc.TruncateRuns)}, 0))
	batch, _ := f.unjournalled(false)
	require.Equal(t, []rail.Position{nth(0), nth(2)}, []rail.Position{batch.Prev, batch.End})
}

func TestAReaderWaitsForTheNextTransaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFeed(nth(1))
		var got cdc.Batch
		go func() { got, _ = f.since(t.Context(), nth(1)) }()
		synctest.Wait()
		require.NoError(t, f.add(t.Context(), nth(2), nil, 0))
		synctest.Wait()
		require.Equal(t, nth(2), got.End)

		ctx, cancel := context.WithTimeout(t.Context(), HeartbeatEvery)
		defer cancel()
		_, err := f.since(ctx, nth(2))
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestAStalledJournalStopsTheStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, added := newFeed(nth(0)), 0
		const total = maxUnjournalledBytes/cdc.BatchBytes + 10
		go func() {
			for ; added < total; added++ {
				assert.NoError(t, f.add(t.Context(), nth(added+1), make(cdc.Changes, cdc.BatchBytes), 0))
			}
		}()
		synctest.Wait()
		require.Equal(t, total-10, added)
		drain(f)
		synctest.Wait()
		require.Equal(t, total, added)
	})
}
