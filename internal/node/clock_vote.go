package node

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/importer"
)

const (
	// witnessTimeout bounds the wait for another clock's reading.
	witnessTimeout = 2 * time.Second
)

// witnesses are the other clocks that a node compares its own with.
type witnesses struct {
	peers map[grid.Address]clockReading
	// silent counts the peers that were asked and did not answer.
	silent int
	// database is the first source's time. It is zero in a rehearsal, and if the source did not answer.
	database time.Time
}

// clockVerdict is the outcome of comparing a node's clock with the others.
type clockVerdict struct {
	// now is the railway's time, as well as this node can tell.
	now time.Time
	// refused says that this node's own clock is wrong.
	refused bool
	// confirmed says that most of the clocks agree with this node's.
	confirmed bool
	// wrongPeers are the other nodes whose clocks have jumped alone.
	wrongPeers []grid.Address
	// wrongDatabase says that the first source's clock disagrees with now.
	wrongDatabase bool
}

// judgeClock decides by majority. A tie leaves a steady clock running, but unconfirmed.
func judgeClock(mine clockReading, realTime bool, w witnesses) clockVerdict {
	var verdict clockVerdict
	if mine.jumped() {
		verdict = judgeJump(mine, realTime, w)
	} else {
		verdict = judgeSteady(mine, w)
	}
	for address, peer := range w.peers {
		if peer.jumped() && !clocksAgree(peer.Own, verdict.now) {
			verdict.wrongPeers = append(verdict.wrongPeers, address)
		}
	}
	slices.Sort(verdict.wrongPeers)
	verdict.wrongDatabase = !w.database.IsZero() && !clocksAgree(w.database, verdict.now)
	return verdict
}

// judgeJump takes a jump that most nodes have made. Nodes may share a machine and so a clock, which is
// why Postgres has to agree as well, outside a rehearsal.
func judgeJump(mine clockReading, realTime bool, w witnesses) clockVerdict {
	agreeing, nodes := 1, 1+len(w.peers)+w.silent
	for _, peer := range w.peers {
		if clocksAgree(peer.Own, mine.Own) {
			agreeing++
		}
	}
	databaseAgrees := clocksAgree(w.database, mine.Own)
	voters := nodes
	if realTime {
		agreeing, voters = agreeing+1, voters+1
	}
	if 2*agreeing > voters && (databaseAgrees || !realTime) {
		return clockVerdict{now: mine.Own, confirmed: true}
	}
	return clockVerdict{now: mine.Used, refused: true}
}

// judgeSteady keeps a clock that has not jumped, unless most of the others share another time.
func judgeSteady(mine clockReading, w witnesses) clockVerdict {
	times := []time.Time{mine.Own}
	for _, peer := range w.peers {
		if clocksAgree(peer.Own, mine.Own) { // it is about to take a jump that this node has taken
			times = append(times, peer.Own)
		} else {
			times = append(times, peer.Used)
		}
	}
	if !w.database.IsZero() {
		times = append(times, w.database)
	}
	for _, candidate := range times {
		agreeing := 0
		for _, other := range times {
			if clocksAgree(candidate, other) {
				agreeing++
			}
		}
		if 2*agreeing > len(times) {
			right := clocksAgree(candidate, mine.Own)
			return clockVerdict{now: candidate, confirmed: right, refused: !right}
		}
	}
	return clockVerdict{now: mine.Own}
}

func (n *Node) serveClock(context.Context, []byte) ([]byte, error) {
	return json.Marshal(n.clock.reading())
}

func (n *Node) askWitnesses(ctx context.Context) witnesses {
	ctx, cancel := context.WithTimeout(ctx, witnessTimeout)
	defer cancel()
	var (
		w     = witnesses{peers: map[grid.Address]clockReading{}}
		mu    sync.Mutex
		calls sync.WaitGroup
	)
	for _, peer := range n.otherNodes() {
		calls.Go(func() {
			reading, err := rpc.CallJSON[clockReading](ctx, n.Grid, peer, rpc.MethodClock, struct{}{})
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				w.silent++
				return
			}
			w.peers[peer] = reading
		})
	}
	if n.clock.realTime {
		if micros, err := n.Cluster.First().Now(ctx); err == nil {
			w.database = time.UnixMicro(micros)
		}
	}
	calls.Wait()
	return w
}

// CheckClock compares the node's railway clock with the cluster's, as the node does every second by
// itself. While the clock is wrong it returns why, and the node answers 503.
func (n *Node) CheckClock(ctx context.Context) error {
	n.checkingClock.Lock()
	defer n.checkingClock.Unlock()
	began := time.Now()
	before := n.clock.reading()
	w := n.askWitnesses(ctx)
	mine := n.clock.reading()
	if !clocksAgree(before.Own, mine.Own) || time.Since(began) > importer.ClockTolerance/2 {
		return nil // the clock jumped or the process froze meanwhile, so the readings are not of one moment
	}
	verdict := judgeClock(mine, n.clock.realTime, w)
	if !verdict.now.Equal(mine.Used) || verdict.confirmed {
		n.clock.set(verdict.now)
	}
	n.clockVerdict.Store(&verdict)
	if !verdict.refused {
		n.API.Suspend("")
		return nil
	}
	err := fmt.Errorf("this node's clock is %s from the cluster's; set it right, or call another node", mine.Own.Sub(verdict.now).Abs().Round(time.Minute))
	n.API.Suspend(err.Error())
	return err
}

// clockConfirmed reports whether the node may do, by its own clock, what cannot be undone.
func (n *Node) clockConfirmed() bool {
	return n.clockVerdict.Load().confirmed && !n.clock.reading().jumped()
}

// refusedNodes returns the nodes that answer 503 because of their clocks.
func (n *Node) refusedNodes() []grid.Address {
	verdict := n.clockVerdict.Load()
	if verdict.refused {
		return append([]grid.Address{n.Grid.Address()}, verdict.wrongPeers...)
	}
	return verdict.wrongPeers
}

// clockTrouble names a clock that is wrong, or returns "".
func (n *Node) clockTrouble() string {
	verdict, refused := n.clockVerdict.Load(), n.refusedNodes()
	switch {
	case len(refused) > 0:
		return fmt.Sprintf("the clock of node %s disagrees with the cluster's, so that node refuses requests", refused[0])
	case verdict.wrongDatabase:
		return "the clock of source 1 disagrees with the nodes'"
	case !verdict.confirmed:
		return "the nodes' clocks disagree, so no new day goes on sale"
	}
	return ""
}
