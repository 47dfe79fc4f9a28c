package node

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/importer"
)

// peerTimeout bounds the wait for another node's clock, or for it to take up new settings.
const peerTimeout = 2 * time.Second

// otherClocks are the readings that a node compares its own with.
type otherClocks struct {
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
func judgeClock(mine clockReading, realTime bool, others otherClocks) clockVerdict {
	var verdict clockVerdict
	if mine.jumped() {
		verdict = judgeJump(mine, realTime, others)
	} else {
		verdict = judgeSteady(mine, others)
	}
	for address, peer := range others.peers {
		if peer.jumped() && !clocksAgree(peer.Own, verdict.now) {
			verdict.wrongPeers = append(verdict.wrongPeers, address)
		}
	}
	slices.Sort(verdict.wrongPeers)
	verdict.wrongDatabase = !others.database.IsZero() && !clocksAgree(others.database, verdict.now)
	return verdict
}

// judgeJump accepts a jump that most nodes have made. Nodes may share a machine and so a clock, which is
// why Postgres has to agree as well, outside a rehearsal.
func judgeJump(mine clockReading, realTime bool, others otherClocks) clockVerdict {
	agreeing := 1 // this node
	voters := 1 + len(others.peers) + others.silent
	for _, peer := range others.peers {
		if clocksAgree(peer.Own, mine.Own) {
			agreeing++
		}
	}
	databaseAgrees := clocksAgree(others.database, mine.Own)
	if realTime { // Postgres votes too, and the jump is refused below unless it agrees
		agreeing++
		voters++
	}
	if 2*agreeing > voters && (databaseAgrees || !realTime) {
		return clockVerdict{now: mine.Own, confirmed: true}
	}
	return clockVerdict{now: mine.Used, refused: true}
}

// judgeSteady keeps a clock that has not jumped, unless most of the others share another time.
func judgeSteady(mine clockReading, others otherClocks) clockVerdict {
	times := []time.Time{mine.Own}
	for _, peer := range others.peers {
		if clocksAgree(peer.Own, mine.Own) { // it is about to take a jump that this node has taken
			times = append(times, peer.Own)
		} else {
			times = append(times, peer.Used)
		}
	}
	if !others.database.IsZero() {
		times = append(times, others.database)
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

func (n *Node) serveClock(context.Context, struct{}) (clockReading, error) {
	return n.clock.reading(), nil
}

func (n *Node) readOtherClocks(ctx context.Context) otherClocks {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	var (
		others = otherClocks{peers: map[grid.Address]clockReading{}}
		mu     sync.Mutex
		calls  sync.WaitGroup
	)
	for _, peer := range n.otherNodes() {
		calls.Go(func() {
			reading, err := rpc.CallJSON[clockReading](ctx, n.Grid, peer, rpc.MethodClock, struct{}{})
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				others.silent++
				return
			}
			others.peers[peer] = reading
		})
	}
	if n.clock.realTime {
		if micros, err := n.Cluster.First().Now(ctx); err == nil {
			others.database = time.UnixMicro(micros)
		}
	}
	calls.Wait()
	return others
}

// CheckClock compares the node's railway clock with the cluster's, as the node does every second by
// itself. While the clock is wrong it returns why, and the node answers 503.
func (n *Node) CheckClock(ctx context.Context) error {
	n.checkingClock.Lock()
	defer n.checkingClock.Unlock()
	began := time.Now()
	before := n.clock.reading()
	others := n.readOtherClocks(ctx)
	mine := n.clock.reading()
	if !clocksAgree(before.Own, mine.Own) || time.Since(began) > importer.ClockTolerance/2 {
		return nil // the clock jumped or the process froze meanwhile, so the readings are not of one moment
	}
	verdict := judgeClock(mine, n.clock.realTime, others)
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

// clockConfirmed reports whether the cluster has confirmed the railway clock. Work that cannot be undone,
// such as opening days or pruning the journal, waits for that.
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

// clockProblem names a clock that is wrong, or returns "".
func (n *Node) clockProblem() string {
	verdict := n.clockVerdict.Load()
	refused := n.refusedNodes()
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
