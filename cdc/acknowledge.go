package cdc

import (
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgproto3"
)

// The listener has to report a flush position, or the slot would keep WAL for ever. But to Postgres
// any stream that reports one is a standby, and synchronous_standby_names can be reloaded at any
// moment to match ours. Two rules make that harmless, without a look at the setting:
//
//   - A position is reported only after a later commit of ours has passed Postgres's own wait for
//     standbys. Whoever waited for that position has been released already, by real standbys.
//   - Each report is withdrawn in the same write. A stream with no flush position is no candidate
//     (see SyncRepGetCandidateStandbys), so ours does not keep the place of a real standby.

const (
	// acknowledgeEvery is well under the shortest wal_sender_timeout that anyone sets.
	acknowledgeEvery = 400 * time.Millisecond
	// standbyPatience bounds one wait for standbys, because a snapshot waits for that transaction.
	standbyPatience = 5 * time.Second

	// noLSN is what Postgres reads as no position.
	noLSN pglogrepl.LSN = 0
	// lowestLSN is a position that confirms nothing. Unlike noLSN, it holds back a group of
	// standbys that Postgres counts us in.
	lowestLSN pglogrepl.LSN = 1
)

// awaitStandbys keeps s.replicated close behind s.journalled, for as long as the standbys keep up.
func (s *stream) awaitStandbys(ctx context.Context) error {
	for sleep(ctx, acknowledgeEvery) {
		journalled := s.journalled.Load()
		if journalled == s.replicated.Load() {
			continue
		}
		waiting, cancel := context.WithTimeout(ctx, standbyPatience)
		err := s.lease.AwaitStandbys(waiting, s.server)
		cancel()
		// A failure only leaves the slot where it is. The stream goes on, and so do answers.
		if err == nil {
			s.replicated.Store(journalled)
		}
	}
	return context.Cause(ctx)
}

// acknowledge moves the slot on, and keeps the connection alive.
func (s *stream) acknowledge(ctx context.Context) error {
	frontend, reported := s.conn.Frontend(), noLSN
	for sleep(ctx, acknowledgeEvery) {
		if replicated := pglogrepl.LSN(s.replicated.Load()); replicated != reported {
			frontend.Send(statusUpdate(replicated))
			reported = replicated
		}
		frontend.Send(statusUpdate(noLSN))
		if err := frontend.Flush(); err != nil {
			return fmt.Errorf("acknowledge: %w", err)
		}
	}
	return context.Cause(ctx)
}

// statusUpdate encodes a Standby Status Update that asks for a reply. pglogrepl's own replaces
// noLSN with the write position, and cannot put two messages in one write.
func statusUpdate(flushed pglogrepl.LSN) *pgproto3.CopyData {
	const replyRequested = 1
	data := []byte{pglogrepl.StandbyStatusUpdateByteID}
	data = binary.BigEndian.AppendUint64(data, uint64(lowestLSN)) // written
	data = binary.BigEndian.AppendUint64(data, uint64(flushed))
	data = binary.BigEndian.AppendUint64(data, uint64(lowestLSN)) // applied
	data = binary.BigEndian.AppendUint64(data, uint64(time.Now().UnixMicro()-postgresEpochMicros))
	return &pgproto3.CopyData{Data: append(data, replyRequested)}
}
