package importer

import (
	"context"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// ClockTolerance is how far two clocks may differ and still agree on the railway's time. It is far above
// what NTP leaves, and well under the margin that the sweep of finished rides allows.
const ClockTolerance = time.Minute

// today returns the real date in a zone. It fails unless this machine's clock and the first source's
// agree, so that neither alone decides which days an import opens.
func (im Importer) today(ctx context.Context, zone *time.Location) (rail.Date, error) {
	var theirs time.Time
	if err := im.first.Pool.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&theirs); err != nil {
		return 0, im.first.Wrap(err)
	}
	ours := time.Now()
	if apart := ours.Sub(theirs).Abs(); apart > ClockTolerance {
		return 0, fmt.Errorf("the clocks of this machine and %s are %s apart; set them right, or give the first day with --from",
			im.first.Name, apart.Round(time.Minute))
	}
	return rail.DateOf(ours.In(zone)), nil
}
