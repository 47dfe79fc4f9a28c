package source

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// CapturePrefix names the messages in the change stream that carry the capture state.
	CapturePrefix = "seatgrid capture"
	// MarkPrefix names the messages that carry a Mark.
	MarkPrefix = "seatgrid mark"
)

// MaxLead is how far a position's Time may be ahead of a node's clock: the skew from Postgres to
// the node that made a mark, and from there to this one.
const MaxLead = 2 * clock.MaxSkew

// Mark is a message that a node commits into the change stream. Any commit that finished before
// the mark was sent is earlier in the stream, so its arrival proves the stream complete up to then.
type Mark struct {
	// Time is the least Time that the position of the mark's commit may have.
	Time int64
	// Sent is known only to the process that sent the mark, and is zero for any other.
	Sent clock.Instant
}

// thisProcess tells our own marks from those of other nodes.
var thisProcess = rand.Uint64()

// ParseMark reads the content of a mark's message. Anything else gives the zero Mark.
func ParseMark(content []byte) Mark {
	var (
		m      Mark
		sender uint64
	)
	if _, err := fmt.Sscan(string(content), &m.Time, &sender, &m.Sent); err != nil {
		return Mark{}
	}
	if sender != thisProcess {
		m.Sent = 0
	}
	return m
}

// streamTimeSQL gives the present as a position's Time. That is Postgres's clock, which also stamps
// the commits, unless it is further than $2 from the node's clock, $1.
const streamTimeSQL = `
	SELECT CASE WHEN abs(micros - $1::bigint) <= $2::bigint THEN micros ELSE $1::bigint END AS micros
	FROM (SELECT (extract(epoch FROM clock_timestamp()) * 1e6)::bigint AS micros OFFSET 0) postgres`

// markSQL commits a mark. The commit waits for no standby.
//
// The capture state goes ahead, outside the transaction: any other commit may be the first to pass
// the mark's position, and by then the listener must have checked the state.
const markSQL = `
	SELECT micros,
	       (pg_logical_emit_message(false, '` + CapturePrefix + `', seatgrid.capture_state()) - '0/0')::bigint,
	       pg_logical_emit_message(true, '` + MarkPrefix + `', micros::text || $3::text), ` + CommitLocally + `
	FROM (` + streamTimeSQL + `) stream`

// CommitLocally keeps a transaction from waiting for a synchronous standby, which may be down.
// What it wrote is not missed after a failover, because a new timeline takes a new snapshot.
const CommitLocally = `set_config('synchronous_commit', 'local', true)`

// rowQuerier is a pool or a connection.
type rowQuerier interface {
	QueryRow(ctx context.Context, sql string, arguments ...any) pgx.Row
}

// CommitMark commits a mark. The stream reaches the position that it returns after every commit that
// finished before the call, and no later than the mark itself.
func (s *DB) CommitMark(ctx context.Context, db rowQuerier) (p rail.Position, err error) {
	sent := clock.Now()
	signature := fmt.Sprintf(" %d %d", thisProcess, sent)
	row := db.QueryRow(ctx, markSQL, s.Clock.TimeOf(sent).UnixMicro(), clock.MaxSkew.Microseconds(), signature)
	err = row.Scan(&p.Time, &p.LSN, nil, nil)
	return p, err
}

// StreamTime returns the Time that the position of a commit would have now.
func (s *DB) StreamTime(ctx context.Context) (micros int64, err error) {
	err = s.Pool.QueryRow(ctx, streamTimeSQL, s.Clock.Now().UnixMicro(), clock.MaxSkew.Microseconds()).Scan(&micros)
	return micros, err
}

// LatestTime returns the greatest Time that a position can rightly have now.
func (s *DB) LatestTime() int64 { return s.Clock.Now().Add(MaxLead).UnixMicro() }

// ReadClocks returns what this machine's clock and the source's show at one moment. The source's
// is taken at the latest that it can be, so that a slow reply does not make it seem behind.
func (s *DB) ReadClocks(ctx context.Context) (machine, postgres time.Time, err error) {
	conn, err := s.Pool.Acquire(ctx)
	if err != nil {
		return machine, postgres, s.Wrap(err)
	}
	defer conn.Release()
	asked := time.Now()
	if err := conn.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&postgres); err != nil {
		return machine, postgres, s.Wrap(err)
	}
	machine = time.Now()
	return machine, postgres.Add(machine.Sub(asked)), nil
}

// CorrectClock compares the cluster's Clock with this machine's clock and the first source's.
// It returns an error while those two disagree.
func (c *Cluster) CorrectClock(ctx context.Context) error {
	machine, postgres, err := c.First().ReadClocks(ctx)
	if err != nil {
		return err
	}
	c.Clock.Correct(machine, postgres)
	if !clock.Agree(machine, postgres) {
		return fmt.Errorf("the clocks of this node and %s differ by more than %s; synchronise both with NTP", c.First().Name, clock.MaxSkew)
	}
	return nil
}
