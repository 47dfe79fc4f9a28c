package grid_test

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// slowTable is a table whose encoding lasts until the test lets it end.
type slowTable struct {
	grid.Text
	began, mayEnd chan struct{}
}

func (s *slowTable) AppendBinary(b []byte) ([]byte, error) {
	close(s.began)
	<-s.mayEnd
	return b, nil
}

func TestATransferHoldsUpNoRead(t *testing.T) {
	t.Parallel()
	grids := start(t, 2)
	sender, receiver := grids[0], grids[1]
	hold(t, sender, "value", receiver)
	slow := &slowTable{began: make(chan struct{}), mayEnd: make(chan struct{})}
	sender.Copies(0).Update(func(cs *grid.Copies) { cs[keyHash.Partition()].Entries[1] = slow })

	var background sync.WaitGroup
	defer background.Wait()
	defer close(slow.mayEnd)
	background.Go(func() {
		c, err := receiver.FetchCopy(t.Context(), 0, keyHash.Partition(), grid.EmptyCopy)
		assert.NoError(t, err)
		assert.Equal(t, grid.TextCopy("key", "value").Entries[0], c.Entries[0], "the batch did not reach into the transfer")
	})
	<-slow.began
	background.Go(func() {
		sender.Copies(0).Update(func(cs *grid.Copies) { cs[keyHash.Partition()] = grid.TextCopy("key", "changed") })
	})

	for range 200 { // the batch starts to wait during the first few
		value, err := ask(t.Context(), receiver)
		require.NoError(t, err)
		require.Equal(t, "value", value)
	}
}

// BenchmarkDelaysDuringTransfers reports the longest that a read, a batch of changes and a small call
// take while another node fetches one large copy after another. Run it with -benchtime 20x.
//
// "shared" is the plain design, for comparison: it encodes under the read lock, and sends the copy
// on the connection of the small calls. "idle" transfers nothing, and shows the machine's own noise.
func BenchmarkDelaysDuringTransfers(b *testing.B) {
	const (
		tickets    = 600_000 // one partition's share of 150 million
		sharedCopy = rpc.MethodKeys
	)
	p := keyHash.Partition()
	sender := newGrid(b, secret())
	sender.Handle(sharedCopy, func(context.Context, []byte) (reply []byte, err error) {
		sender.Copies(0).View(func(cs *grid.Copies) { reply, err = cs[p].AppendBinary(nil) })
		return reply, err
	})
	receiver := join(b, newGrid(b, secret()), join(b, sender))
	hold(b, sender, "value", receiver)
	var passengers index.Table
	for i := range uint64(tickets) {
		sum := sha256.Sum256(binary.AppendUvarint(nil, i))
		passengers.Put(&rail.Ticket{ID: rail.TicketID(i), Document: rail.DocumentHash(sum[:]), Status: 1})
	}
	sender.Copies(0).Update(func(cs *grid.Copies) { cs[p].Entries[index.Kind] = &passengers })

	probes := map[string]func() error{
		"read": func() error {
			_, err := ask(context.Background(), receiver)
			return err
		},
		"batch": func() error { //nolint:unparam // the probes share one signature
			sender.Copies(0).Update(func(*grid.Copies) {})
			return nil
		},
		"call": func() error {
			_, err := receiver.Call(context.Background(), sender.Address(), echo, nil)
			return err
		},
	}
	for _, design := range []struct {
		name   string
		method rpc.Method
	}{{"idle", 0}, {"shared", sharedCopy}, {"separate", rpc.MethodCopy}} {
		b.Run(design.name, func(b *testing.B) {
			var probers []*prober
			for name, probe := range probes {
				probers = append(probers, &prober{name: name, probe: probe})
			}
			ctx, stop := context.WithCancel(b.Context())
			var running sync.WaitGroup
			for _, p := range probers {
				running.Go(func() { assert.NoError(b, p.run(ctx)) })
			}
			for b.Loop() {
				if design.method == 0 {
					time.Sleep(50 * time.Millisecond)
					continue
				}
				_, err := receiver.Call(ctx, sender.Address(), design.method, []byte{0, byte(p)})
				assert.NoError(b, err)
			}
			stop()
			running.Wait()
			for _, p := range probers {
				b.ReportMetric(p.worst.Seconds()*1000, p.name+"-worst-ms")
				b.ReportMetric(p.total.Seconds()*1000/float64(p.count), p.name+"-mean-ms")
			}
		})
	}
}

// prober times one operation, with a millisecond's pause between tries.
type prober struct {
	name         string
	probe        func() error
	worst, total time.Duration
	count        int
}

func (p *prober) run(ctx context.Context) error {
	for pace.Sleep(ctx, time.Millisecond) {
		began := time.Now()
		if err := p.probe(); err != nil {
			return err
		}
		took := time.Since(began)
		p.worst = max(p.worst, took)
		p.total += took
		p.count++
	}
	return nil
}
