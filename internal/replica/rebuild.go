package replica

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
)

// alignPatience bounds the wait for a serving copy and its rebuilt twin to reach one position.
const alignPatience = 20 * time.Second

type rebuildRequest struct {
	Source     rail.Source
	Checkpoint state.Checkpoint
	Partitions grid.PartitionSet
	Swap       bool
}

type rebuildReply struct {
	Compared, Differing grid.PartitionSet
	Count               int
	Differences         []wire.Difference // the first of them
}

func (s Set) serveRebuild(ctx context.Context, payload []byte) ([]byte, error) {
	var request rebuildRequest
	if err := json.Unmarshal(payload, &request); err != nil || int(request.Source) >= len(s) {
		return nil, errors.New("malformed rebuild")
	}
	reply, err := s[request.Source].rebuild(ctx, request)
	if err != nil {
		return nil, err
	}
	return json.Marshal(reply)
}

// rebuild makes this node's copies again from a checkpoint and the journal, beside the serving
// ones, and compares each pair at one position. A swap at that position takes no answer back in time.
func (r *Replica) rebuild(ctx context.Context, request rebuildRequest) (reply rebuildReply, err error) {
	r.rebuilding.Lock()
	defer r.rebuilding.Unlock()
	set := request.Partitions.Within(r.shelf.Warm())
	twins, err := loadCheckpoint(ctx, r.Source, request.Checkpoint, set)
	if err != nil {
		return reply, err
	}
	for p := range set.All() {
		// Most of the way is covered while the serving copy moves on.
		if err := catchUp(ctx, twins, r.Position(), r.fetch); err != nil {
			return reply, err
		}
		for began, done := time.Now(), false; !done; {
			if done, err = r.compare(ctx, p, twins, request.Swap, &reply); err != nil {
				return reply, err
			}
			if !done && (!pace.Sleep(ctx, 10*time.Millisecond) || time.Since(began) > alignPatience) {
				return reply, fmt.Errorf("partition %d does not reach the checkpoint; the stream may be stalled", p)
			}
		}
		twins[p] = grid.Copy{}
	}
	return reply, nil
}

// compare holds the stream back, and reports false if the two copies cannot yet meet.
func (r *Replica) compare(ctx context.Context, p grid.Partition, twins *grid.Copies, swap bool, reply *rebuildReply) (done bool, err error) {
	r.step.Lock()
	defer r.step.Unlock()
	var serving grid.Copy
	r.shelf.View(func(copies *grid.Copies) { serving = copies[p] })
	if !serving.Warm() {
		return true, nil // it has moved to another node
	}
	if err := catchUp(ctx, twins, serving.Position, r.fetch); err != nil {
		return false, err
	}
	twin := &twins[p]
	if twin.Position != serving.Position || twin.Position.Part != 0 {
		return false, nil
	}
	reply.Compared.Add(p)
	r.diff(&serving, twin, func(d wire.Difference) {
		d.Node, d.Source, d.Partition = string(r.config.Grid.Address()), int(r.Source.Number)+1, int(p)
		reply.Differing.Add(p)
		if reply.Count++; reply.Count <= wire.MaxDifferences {
			reply.Differences = append(reply.Differences, d)
		}
	})
	if swap && reply.Differing.Has(p) {
		twin.AsOf = serving.AsOf // they stand at one position
		r.shelf.Update(func(copies *grid.Copies) { copies[p] = *twin })
	}
	return true, nil
}

func (r *Replica) diff(serving, want *grid.Copy, report func(wire.Difference)) {
	// Either side may or may not have swept what is about to leave.
	over := expiry{r.config.Railway(), r.config.Now().Add(clockMargin - index.Linger)}
	if over.Railway != nil && over.Edition.Version != want.Edition.Version {
		over.Railway = nil
	}
	about := func(run rail.RunID, what string) wire.Difference {
		d := wire.Difference{ServiceDate: run.Date().String(), What: what}
		if over.Railway != nil {
			if trip, ok := over.Run(run); ok {
				d.TripID = trip.ID
			}
		}
		return d
	}
	if serving.Edition != want.Edition {
		report(wire.Difference{What: "its timetable version or sale window differs"})
	}
	Runs(serving).Diff(Runs(want), over.run, func(run rail.RunID, what string) { report(about(run, what)) })
	Index(serving).Diff(Index(want), over.ride, func(t rail.Ticket, what string) {
		d := about(t.Run, what)
		d.SetTicket(wire.TicketID(t.ID))
		report(d)
	})
}
