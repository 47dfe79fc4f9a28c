package legacy

import (
	"context"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/setup"
	"github.com/seatgrid/seatgrid/internal/source"
)

// FollowFrom has a cluster follow the application, as `seatgrid follow set` would.
func (a *App) FollowFrom(ctx context.Context, cluster *source.Cluster) error {
	const name = "mapping.yaml"
	text := []byte(a.Mapping())
	parsed, err := mapping.Parse(name, text)
	if err != nil {
		return err
	}
	_, err = setup.Set(ctx, cluster, parsed, name, text)
	return err
}
