package replica

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/cdc/listener"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const (
	// pullWait is how long the listener holds a pull for which it has nothing yet.
	pullWait    = 3 * listener.HeartbeatEvery
	pullTimeout = pullWait + time.Second
	// pullTrailerBytes follow the encoded batch in a pull's reply. They are two instants of the
	// listener's process: the batch's AsOf, and when the pull arrived. See [grid.Copy.AsOf].
	pullTrailerBytes = 16
)

// pullRequest is sent as its fields, little-endian.
type pullRequest struct {
	Source rail.Source
	After  rail.Position
}

// pull asks the source's listener for the transactions after a position. It may reach a former
// listener. That does no harm, because all that one can send is commits that Postgres sent it.
func (r *Replica) pull(ctx context.Context, after rail.Position) (_ cdc.Batch, ok bool) {
	address := grid.Address(r.currentListener.Load().Address)
	if address == "" || r.copies.Fault() != "" { // only Postgres can say that a fault has been lifted
		return cdc.Batch{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	request, _ := binary.Append(nil, binary.LittleEndian, pullRequest{r.Source.Number, after}) // of fixed size, so it cannot fail
	sent := clock.Now()
	reply, err := r.config.Grid.Call(ctx, address, rpc.MethodPull, request)
	if err != nil || len(reply) < pullTrailerBytes {
		return cdc.Batch{}, false
	}
	trailerAt := len(reply) - pullTrailerBytes
	batch, err := cdc.DecodeBatch(reply[:trailerAt])
	if err != nil {
		return cdc.Batch{}, false
	}
	asOf := clock.Instant(binary.LittleEndian.Uint64(reply[trailerAt:]))
	received := clock.Instant(binary.LittleEndian.Uint64(reply[trailerAt+8:]))
	batch.AsOf = clock.Translate(asOf, received, sent)
	return batch, true
}

// servePull replies with a batch. After any failure, the caller reads the journal instead.
func (s Set) servePull(ctx context.Context, payload []byte) ([]byte, error) {
	received := clock.Now()
	var request pullRequest
	if _, err := binary.Decode(payload, binary.LittleEndian, &request); err != nil {
		return nil, errors.New("malformed pull")
	}
	r, err := s.of(request.Source)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, pullWait)
	defer cancel()
	batch, err := r.Listener.Since(ctx, request.After)
	if err != nil {
		return nil, err
	}
	reply := binary.LittleEndian.AppendUint64(batch.Encode(), uint64(batch.AsOf))
	return binary.LittleEndian.AppendUint64(reply, uint64(received)), nil
}
