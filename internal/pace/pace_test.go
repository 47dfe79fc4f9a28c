package pace

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var errDown, errRefused = errors.New("down"), errors.New("refused")

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		began := time.Now()
		require.True(t, Sleep(ctx, time.Second))
		require.False(t, Sleep(ctx, time.Hour))
		require.False(t, Sleep(ctx, 0))
		require.Equal(t, time.Minute, time.Since(began))
	})
}

func TestRetryDoublesItsPausesUntilReset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outcomes := []error{errDown, errDown, errDown, errDown, ResetBackoff(time.Second), errDown, nil}
		began := time.Now()
		var seconds []float64
		require.NoError(t, Retry(t.Context(), Backoff{First: time.Second, Longest: 5 * time.Second}, func() error {
			seconds = append(seconds, time.Since(began).Seconds())
			return outcomes[len(seconds)-1]
		}))
		require.Equal(t, []float64{0, 1, 3, 7, 12, 13, 14}, seconds)
	})
}

func TestRetryGivesUpWithTheLastCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pauses := Backoff{First: time.Minute}
		require.Same(t, errRefused, Retry(t.Context(), pauses, func() error { return Permanent(errRefused) }))

		ctx, cancel := context.WithTimeout(t.Context(), time.Hour-time.Second)
		defer cancel()
		attempts := 0
		require.Same(t, errDown, Retry(ctx, pauses, func() error {
			attempts++
			return errDown
		}))
		require.Equal(t, 60, attempts)
	})
}

func TestCallersWhoArriveDuringAQueryShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batches [][]int
		batcher := Batcher[int, int]{MaxSize: 2, MaxWaiting: 2, Do: func(inputs []int) (doubles []int, _ error) {
			time.Sleep(time.Second)
			batches = append(batches, inputs)
			for _, n := range inputs {
				doubles = append(doubles, 2*n)
			}
			return doubles, nil
		}}
		var callers sync.WaitGroup
		for n := range 5 {
			callers.Go(func() {
				double, err := batcher.Call(t.Context(), n)
				assert.NoError(t, err)
				assert.Equal(t, 2*n, double)
			})
			synctest.Wait()
		}
		_, err := batcher.Call(t.Context(), 5)
		require.ErrorIs(t, err, ErrQueueFull)
		callers.Wait()
		require.Equal(t, [][]int{{0}, {1, 2}, {3, 4}}, batches)
	})
}

func TestACallerHearsOfAFailedBatchOrLeavesEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batcher := Batcher[int, int]{Do: func([]int) ([]int, error) {
			time.Sleep(time.Minute)
			return nil, errDown
		}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := batcher.Call(ctx, 1)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		_, err = batcher.Call(t.Context(), 2)
		require.ErrorIs(t, err, errDown)
	})
}

func TestFailureLogLeavesOutRepeats(t *testing.T) {
	outcomes := []error{errDown, errDown, errRefused, nil, errRefused, errRefused, errRefused}
	for every, want := range map[time.Duration][]int{0: {0, 2, 4}, 5 * time.Second: {0, 5}} {
		synctest.Test(t, func(t *testing.T) {
			var output strings.Builder
			failures := FailureLog{Log: slog.New(slog.NewTextHandler(&output, nil)), Every: every}
			var logged []int
			for second, err := range outcomes {
				if failures.Note(t.Context(), "cannot read", err) {
					logged = append(logged, second)
				}
				time.Sleep(time.Second)
			}
			require.Equal(t, want, logged)
			require.Equal(t, len(want), strings.Count(output.String(), "cannot read"))

			time.Sleep(time.Minute)
			ended, cancel := context.WithCancel(t.Context())
			cancel()
			require.False(t, failures.Note(ended, "cannot read", errDown))
		})
	}
}
