package api

import (
	"context"
	"time"

	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	// wakeEvery bounds the work that a flood of consistent reads can cause in the railway's databases.
	wakeEvery   = 3 * time.Millisecond
	wakeTimeout = time.Second
)

// wakeFollowers passes on that consistent reads are waiting, until ctx ends. The followers report
// their progress regularly anyway, so a failure only makes those reads slower.
func (s *Server) wakeFollowers(ctx context.Context) {
	store := followed.NewStore(s.config.Cluster)
	failures := pace.FailureLog{Log: s.config.Log}
	for pace.Sleep(ctx, wakeEvery) {
		select {
		case <-ctx.Done():
			return
		case <-s.followersAwaited:
		}
		waking, cancel := context.WithTimeout(ctx, wakeTimeout)
		failures.Note(ctx, "cannot wake the followers", store.Wake(waking))
		cancel()
	}
}
