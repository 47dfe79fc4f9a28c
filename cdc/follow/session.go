package follow

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/upstream"
	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// heartbeatEvery is how often the mirror is shown to be complete when no consistent read asks for that.
const heartbeatEvery = 200 * time.Millisecond

// errReloaded ends a session when the scan for a new mapping is done, and a load when its mapping is replaced.
var errReloaded = errors.New("the mapping has changed")

// session follows a database's stream under one plan. These are the values that its goroutines share.
type session struct {
	*term
	plan  *plan
	queue *upstream.Queue
	// work is raised whenever there may be something for a round to do.
	work pace.Signal
	// marks has a position of each source, until a round takes them.
	marks atomic.Pointer[[]rail.Position]
	// acknowledged is how far the slot may move on.
	acknowledged atomic.Uint64

	// backlogs and reloaded carry the results of upkeep to the rounds.
	backlogs chan backlog
	reloaded chan *start
	// reloading is set from before the scan for a new mapping, until that fails or the session ends.
	reloading atomic.Bool
	resigning atomic.Bool
}

// backlog is tickets to read again, though the stream has not named them.
type backlog struct {
	keys []mirror.Key
	// finish, which may be nil, records what has been done once they are written.
	finish func(*upkeepDone)
}

// runSession follows the stream until that fails, or until a new mapping is ready to take over. It
// then returns where the next session starts. control is used for everything but the rounds.
func (t *term) runSession(ctx context.Context, control *upstream.Conn, from *start) (*start, error) {
	s := &session{term: t, plan: from.plan, work: pace.NewSignal(), backlogs: make(chan backlog), reloaded: make(chan *start, 1)}
	s.queue = upstream.NewQueue(from.after, s.work)
	r, err := s.newRounds(ctx, control, from)
	if err != nil {
		return nil, err
	}
	defer r.conn.Hangup()
	stream, err := control.StartStream(ctx, s.plan.mapping.Publication, from.after, s.plan.routes, s.queue)
	if err != nil {
		return nil, err
	}
	t.setPhase(mirror.Following)
	t.log.Info("following the database")

	var next *start
	asked := pace.NewSignal()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return stream.Run(ctx, s.acknowledged.Load) })
	group.Go(func() error { return s.listenForReaders(ctx, asked) })
	group.Go(func() error { return s.keepMarking(ctx, asked) })
	group.Go(func() error { return s.keepUp(ctx, control, from.done) })
	group.Go(func() (err error) {
		next, err = r.run(ctx)
		if err == nil {
			return errReloaded
		}
		return err
	})
	if err := group.Wait(); !errors.Is(err, errReloaded) {
		return nil, err
	}
	return next, nil
}

// listenForReaders raises asked whenever a consistent read waits for the followers.
func (s *session) listenForReaders(ctx context.Context, asked pace.Signal) error {
	first := s.service.config.Cluster.First()
	conn, err := first.Connect(ctx, "seatgrid follower wake-up", nil)
	if err != nil {
		return first.Wrap(err)
	}
	defer source.Hangup(conn.PgConn())
	_, err = conn.Exec(ctx, `LISTEN `+followed.WakeChannel)
	for err == nil {
		asked.Raise()
		_, err = conn.WaitForNotification(ctx)
	}
	return first.Wrap(err)
}

// keepMarking commits a mark in each source. A snapshot of the railway's database that is taken afterwards
// has every commit that finished there before the marks, and that is how the nodes learn its freshness.
func (s *session) keepMarking(ctx context.Context, asked pace.Signal) error {
	for asked.Wait(ctx, heartbeatEvery) {
		marks, err := commitMarks(ctx, s.service.config.Cluster)
		if err != nil {
			return err
		}
		s.marks.Store(&marks)
		s.work.Raise()
	}
	return context.Cause(ctx)
}

func commitMarks(ctx context.Context, cluster *source.Cluster) ([]rail.Position, error) {
	ctx, cancel := context.WithTimeout(ctx, ownTimeout)
	defer cancel()
	marks := make([]rail.Position, len(cluster.Sources))
	var group errgroup.Group
	for _, db := range cluster.Sources {
		group.Go(func() (err error) {
			marks[db.Number], err = db.CommitMark(ctx, db.Pool)
			return db.Wrap(err)
		})
	}
	return marks, group.Wait()
}
