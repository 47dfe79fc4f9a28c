package source

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// CapturePrefix names the messages in the change stream that carry the capture state.
	CapturePrefix = "seatgrid capture"
	// MarkPrefix names the messages that carry a Mark.
	MarkPrefix = "seatgrid mark"
)

// MaxLead is how far a position's Time may be ahead of a node's clock. It allows for two skews: between
// Postgres and the node that made a mark, and between that node and this one.
const MaxLead = 2 * clock.MaxSkew

// Mark is a message that a node commits into the change stream. Any commit that finished before
// the mark was sent is earlier in the stream, so its arrival proves the stream complete up to then.
type Mark struct {
	// Time is the least Time that the position of the mark's commit may have.
	Time int64
	// Sent is when the mark was sent, on the sender's monotonic clock. It is zero in any other process.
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

// markSQL commits a mark, without waiting for a standby.
//
// It first emits the capture state as a non-transactional message. Another transaction may be the first
// to commit past the mark's position, and the listener must have checked the state before it gets there.
const markSQL = `
	SELECT micros,
	       (pg_logical_emit_message(false, '` + CapturePrefix + `', seatgrid.capture_state()) - '0/0')::bigint,
	       pg_logical_emit_message(true, '` + MarkPrefix + `', micros::text || $3::text), seatgrid.commit_locally()
	FROM (` + streamTimeSQL + `) stream`

// CommitMark commits a mark on conn, which must lead to this source. The position that it returns is
// after every commit that finished before the call, and no later than the mark's own commit.
func (s *DB) CommitMark(ctx context.Context, conn Querier) (p rail.Position, err error) {
	sent := clock.Now()
	signature := fmt.Sprintf(" %d %d", thisProcess, sent)
	row := conn.QueryRow(ctx, markSQL, s.Clock.TimeOf(sent).UnixMicro(), clock.MaxSkew.Microseconds(), signature)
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
