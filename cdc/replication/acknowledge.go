package replication

import (
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/seatgrid/seatgrid/cdc/pgoutput"
	"github.com/seatgrid/seatgrid/internal/pace"
)

// AcknowledgeEvery is well under the shortest wal_sender_timeout that anyone sets.
const AcknowledgeEvery = 400 * time.Millisecond

const (
	// noLSN is what Postgres reads as no position at all.
	noLSN uint64 = 0
	// lowestLSN is a position that confirms nothing. Unlike noLSN, it holds back a group of
	// standbys that Postgres counts this connection in.
	lowestLSN uint64 = 1
)

// Acknowledge keeps the connection alive and moves the slot on, until a write fails or ctx ends. It
// always returns an error. flushed returns the LSN up to which the caller will never need the
// stream again, or zero. Postgres may delete the WAL before it.
//
// To Postgres, any stream that reports a flush position is a standby, and synchronous_standby_names
// can be reloaded at any moment so that it matches this one. Two rules make that harmless:
//
//   - flushed should return only what the server's real synchronous standbys have already. A commit
//     that waited for that position has then been released by them, and not by this report.
//   - Each report is withdrawn in the same write. A stream with no flush position is no candidate
//     (see SyncRepGetCandidateStandbys in Postgres), so it does not take a real standby's place.
func (c *Conn) Acknowledge(ctx context.Context, flushed func() uint64) error {
	frontend := c.PG.Frontend()
	reported := noLSN
	for pace.Sleep(ctx, AcknowledgeEvery) {
		if lsn := flushed(); lsn != reported {
			frontend.Send(statusUpdate(lsn))
			reported = lsn
		}
		frontend.Send(statusUpdate(noLSN))
		if err := frontend.Flush(); err != nil {
			return fmt.Errorf("acknowledge: %w", err)
		}
	}
	return context.Cause(ctx)
}

// statusUpdate encodes a Standby Status Update that asks for a reply. pglogrepl's own function
// replaces noLSN with the write position, and cannot put two messages in one write.
func statusUpdate(flushed uint64) *pgproto3.CopyData {
	const replyRequested = 1
	data := []byte{pglogrepl.StandbyStatusUpdateByteID}
	data = binary.BigEndian.AppendUint64(data, lowestLSN) // written
	data = binary.BigEndian.AppendUint64(data, flushed)
	data = binary.BigEndian.AppendUint64(data, lowestLSN) // applied
	data = binary.BigEndian.AppendUint64(data, uint64(time.Now().UnixMicro()-pgoutput.EpochMicros))
	return &pgproto3.CopyData{Data: append(data, replyRequested)}
}
