package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/api/render"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
)

func TestRidesCarryTheirMode(t *testing.T) {
	tt := feedtest.SmallFeed.With("routes.txt", "route_id,route_type\nr,714\n").
		With("frequencies.txt", "trip_id,start_time,end_time,headway_secs\nG1,6:00,7:00,3600\n").Build(t, feedtest.SmallPlan)
	rides := tt.Rides(nil, feedtest.Place(t, tt, "A"), feedtest.Place(t, tt, "B"), feedtest.Day(t, "2027-01-10"))
	text := render.NewText(tt)
	assert.Contains(t, string(text.AppendRide(nil, &rides[0])), `"train":"G1","mode":"bus","times":"estimated","service_date"`)
}
