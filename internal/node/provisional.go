package node

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/pace"
)

// conflictsNamed is how many wrongly admitted tickets a trouble names.
const conflictsNamed = 5

// startProvisionalGates starts the chores that keep provisional marks on every node, and write them in the end.
func (n *Node) startProvisionalGates() {
	gates := n.API.Gates()
	n.repeat(pace.Chore{Name: "share provisional gate marks", Every: 500 * time.Millisecond, Timeout: time.Minute, Do: gates.ShareMarks})
	for _, db := range n.Cluster.Sources {
		n.repeat(pace.Chore{
			Name: fmt.Sprintf("write provisional gate marks to source %d", db.Number.Ordinal()), Every: 250 * time.Millisecond, Timeout: time.Hour,
			Do: func(ctx context.Context) error { return gates.Recover(ctx, db.Number) },
		})
	}
}

// provisionalTroubles finds the marks that only memory holds, and the passages that should not have been allowed.
func (n *Node) provisionalTroubles(ctx context.Context, status *wire.Status) (troubles []wire.Trouble) {
	gates := n.API.Gates()
	for _, db := range n.Cluster.Sources {
		if pending := gates.PendingMarks(db.Number); pending > 0 {
			troubles = append(troubles, warning("provisional_marks",
				fmt.Sprintf("%d provisional gate marks wait for source %d", pending, db.Number.Ordinal()),
				"keep the nodes running until they are written, because only their memory has them"))
		}
		if status.Sources[db.Number].Fault != "" {
			continue // it may be down, and waiting for it would hide the conflicts of the others
		}
		conflicts, _ := gates.Conflicts(ctx, db.Number, conflictsNamed)
		if len(conflicts) == 0 {
			continue
		}
		var named []string
		for _, c := range conflicts {
			named = append(named, fmt.Sprintf("ticket %d (%s)", c.Ticket, c.Cause))
		}
		troubles = append(troubles, warning("provisional_conflicts",
			fmt.Sprintf("%d provisional passages of the last day were on tickets of source %d that did not allow them: %s",
				conflicts[0].Total, db.Number.Ordinal(), strings.Join(named, ", ")),
			"pass the view seatgrid.provisional_conflicts of that source to revenue staff"))
	}
	return troubles
}
