package node

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
)

// maxHealthyLag is many heartbeats, and well under the staleness at which answers stop.
const maxHealthyLag = 3 * time.Second

// The severities of a trouble. Only a fault makes the cluster unhealthy.
const (
	// severityFault means that some call fails or stalls now, or would after one more failure.
	severityFault = "fault"
	// severityWarning means that callers are served, and an operator should still act.
	severityWarning = "warning"
)

// fault describes a trouble that makes the cluster unhealthy. kind is a fixed word, used as a metric's label.
func fault(kind, what, action string) wire.Trouble {
	return wire.Trouble{Kind: kind, Severity: severityFault, What: what, Action: action}
}

// warning is like fault, for a trouble that leaves the cluster healthy.
func warning(kind, what, action string) wire.Trouble {
	return wire.Trouble{Kind: kind, Severity: severityWarning, What: what, Action: action}
}

// A troubleFinder reports what is wrong with one part of the cluster. It may read the status but not
// change it. A finder whose query fails reports nothing, because the source's own trouble says why.
type troubleFinder func(ctx context.Context, status *wire.Status) []wire.Trouble

// troubleFinders lists the finders, with causes before their effects.
func (n *Node) troubleFinders() []troubleFinder {
	return []troubleFinder{
		n.setupTroubles,
		n.lostTimetableTroubles,
		streamTroubles,
		followedTroubles,
		n.lostCopyTroubles,
		copyTroubles,
		badRowTroubles,
		n.lockedTicketTroubles,
		sellingTroubles,
		writeBackTroubles,
		n.provisionalTroubles,
		n.sheddingTroubles,
		settingTroubles,
		nodeTroubles,
		n.serverTroubles,
	}
}

// findTroubles runs every finder at once. It returns the faults first, and otherwise keeps the finders' order.
func (n *Node) findTroubles(ctx context.Context, status *wire.Status) []wire.Trouble {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout/2)
	defer cancel()
	finders := n.troubleFinders()
	found := make([][]wire.Trouble, len(finders))
	var finding sync.WaitGroup
	for i, find := range finders {
		finding.Go(func() { found[i] = find(ctx, status) })
	}
	finding.Wait()
	var faults, warnings []wire.Trouble
	for _, trouble := range slices.Concat(found...) {
		if trouble.Severity == severityFault {
			faults = append(faults, trouble)
		} else {
			warnings = append(warnings, trouble)
		}
	}
	return append(faults, warnings...)
}

// setupTroubles finds what keeps the nodes from working together at all.
func (n *Node) setupTroubles(context.Context, *wire.Status) (troubles []wire.Trouble) {
	if n.Railway() == nil {
		troubles = append(troubles, fault("timetable", "there is no timetable yet", "run `seatgrid import`"))
	}
	peers := n.Grid.IncompatiblePeers()
	for _, peer := range slices.Sorted(maps.Keys(peers)) {
		troubles = append(troubles, fault("version", fmt.Sprintf("node %s %s", peer, peers[peer]), "run the same release on every node"))
	}
	if problem := n.clockProblem(); problem != "" {
		troubles = append(troubles, fault("clock", problem, "nothing needs a restart once the clock is right"))
	}
	return troubles
}

// streamTroubles finds the sources whose queries and gate checks fail, or soon will.
func streamTroubles(_ context.Context, status *wire.Status) (troubles []wire.Trouble) {
	for _, s := range status.Sources {
		lag := time.Duration(s.LagSeconds * float64(time.Second))
		switch {
		case s.Fault != "":
			troubles = append(troubles, fault("source", fmt.Sprintf("source %d: %s", s.Source, s.Fault),
				"mend that, and the nodes carry on by themselves"))
		case s.MissingPartitions > 0:
			troubles = append(troubles, fault("partitions", fmt.Sprintf("%d partitions of source %d have no copy", s.MissingPartitions, s.Source),
				"wait for the nodes to load them, and read their logs if that lasts"))
		case lag > maxHealthyLag:
			troubles = append(troubles, fault("lag",
				fmt.Sprintf("the stream of source %d is stalled or behind, by %s", s.Source, lag.Round(100*time.Millisecond)),
				"look for a bulk write in the source, and read the log of its listener"))
		}
	}
	return troubles
}

func copyTroubles(_ context.Context, status *wire.Status) (troubles []wire.Trouble) {
	for _, s := range status.Sources {
		if s.ShortPartitions > 0 {
			troubles = append(troubles, fault("copies", fmt.Sprintf("%d partitions of source %d have only one copy", s.ShortPartitions, s.Source),
				"keep two nodes or more running, and wait for them to load"))
		}
	}
	return troubles
}

func nodeTroubles(_ context.Context, status *wire.Status) (troubles []wire.Trouble) {
	for _, node := range status.Nodes {
		what := fmt.Sprintf("node %s is %s", node.Address, node.State)
		switch node.State {
		case "loading", "draining":
			troubles = append(troubles, fault("node", what, "wait, and read its log if that lasts"))
		case "unreachable":
			troubles = append(troubles, fault("node", what, "check that it runs, and that its cluster ports are open"))
		case "lost":
			troubles = append(troubles, warning("lost_node", what,
				fmt.Sprintf("start it again, or run `seatgrid nodes retire %s` if it is gone for good", node.Address)))
		}
	}
	return troubles
}

func writeBackTroubles(_ context.Context, status *wire.Status) (troubles []wire.Trouble) {
	for _, w := range status.WriteBack {
		if w.Fault != "" {
			troubles = append(troubles, warning("write_back",
				fmt.Sprintf("%d gate marks cannot be written to followed database %s: %s", w.Pending, w.Database, w.Fault),
				"mend that, and the marks are sent again"))
		}
	}
	return troubles
}

// settingTroubles gives only warnings, because a rolling restart waits for health between nodes.
func settingTroubles(_ context.Context, status *wire.Status) (troubles []wire.Trouble) {
	for _, d := range status.Disagreements {
		troubles = append(troubles, warning("settings", fmt.Sprintf("node %s was given another %s than the cluster uses", d.Node, d.Flag),
			"finish the rolling restart, or restart that node with the value in use"))
	}
	return troubles
}
