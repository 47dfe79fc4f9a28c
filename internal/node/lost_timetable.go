package node

import (
	"context"
	"fmt"

	"github.com/seatgrid/seatgrid/api/wire"
)

// reinstateTimetable stores the timetable again that this node had loaded before the first source went
// back to an earlier version. Without that, the runs that other sources have sold under it would fit no version.
func (n *Node) reinstateTimetable(ctx context.Context) error {
	// Roll must not be the first to notice, because it would impose the earlier version on every source.
	if err := n.refreshCatalog(ctx); err != nil {
		return err
	}
	lost := n.lostCatalog.Load()
	if lost == nil {
		return nil
	}
	if err := n.importer.Reinstate(ctx, lost); err != nil {
		return fmt.Errorf("store timetable version %d again: %w", lost.Version, err)
	}
	n.lostCatalog.CompareAndSwap(lost, nil)
	return nil
}

func (n *Node) lostTimetableTroubles(ctx context.Context, _ *wire.Status) []wire.Trouble {
	ahead, version, _ := n.importer.LostVersion(ctx)
	if ahead == nil {
		return nil
	}
	return []wire.Trouble{fault("timetable",
		fmt.Sprintf("source %d follows timetable version %d, which the first source has lost, so its queries and all gates fail", ahead.Number.Ordinal(), version),
		"if this lasts a minute, repeat the last `seatgrid import` or `seatgrid plan`")}
}
