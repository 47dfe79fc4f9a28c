package store

import (
	"context"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/timetable"
)

// ClockTolerance is how far two clocks may differ and still agree on the railway's time. It is far above
// what NTP leaves, and well under the margin that the sweep of finished rides allows.
const ClockTolerance = time.Minute

// today returns the real date in a zone. It fails unless this machine's clock and the first source's
// agree, so that neither alone decides which days an import opens.
func (c *Cluster) today(ctx context.Context, zone *time.Location) (timetable.Date, error) {
	var theirs time.Time
	if err := c.First().Pool.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&theirs); err != nil {
		return 0, c.First().wrap(err)
	}
	ours := time.Now()
	if apart := ours.Sub(theirs).Abs(); apart > ClockTolerance {
		return 0, fmt.Errorf("the clocks of this machine and %s are %s apart; set them right, or give the first day with --from",
			c.First().Name, apart.Round(time.Minute))
	}
	return timetable.DateOf(ours.In(zone)), nil
}
