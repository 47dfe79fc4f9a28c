package tz

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
)

func TestZoneTablesAgreeWithTheTimePackage(t *testing.T) {
	for _, name := range []string{"UTC", "Asia/Shanghai", "America/New_York", "Australia/Lord_Howe", "Africa/Casablanca"} {
		z, err := Set{}.Get(name)
		require.NoError(t, err)
		for d := rail.Date(0); d <= rail.LastDate; d++ {
			noon := time.Date(1970, 1, 1+int(d), 12, 0, 0, 0, z.Location)
			at := rail.Instant(d)*rail.SecondsPerDay + rail.Instant(d%24)*3600
			if z.DayStart(d) != rail.InstantOf(noon.Add(-12*time.Hour)) || z.Date(at) != rail.DateOf(at.Time().In(z.Location)) {
				require.Fail(t, "the table is wrong", "%s on %s", name, d)
			}
		}
	}
}

// BenchmarkZone compares the table with time.Location on the two questions that a query asks, in a
// zone whose clocks no longer change and in one where they do.
func BenchmarkZone(b *testing.B) {
	const firstDay rail.Date = 20850 // 2027-02-01
	dayOf := func(i int) rail.Date { return firstDay + rail.Date(i%64) }
	for _, name := range []string{"Asia/Shanghai", "America/New_York"} {
		z, err := Set{}.Get(name)
		require.NoError(b, err)
		b.Run(name+"/offset/table", func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				z.Offset(rail.Instant(dayOf(i)) * rail.SecondsPerDay)
			}
		})
		b.Run(name+"/offset/time.Location", func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				time.Unix(int64(dayOf(i))*rail.SecondsPerDay, 0).In(z.Location).Zone()
			}
		})
		b.Run(name+"/day-start/table", func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				z.DayStart(dayOf(i))
			}
		})
		b.Run(name+"/day-start/time.Location", func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				rail.InstantOf(time.Date(1970, 1, 1+int(dayOf(i)), 12, 0, 0, 0, z.Location)).Add(-12 * time.Hour)
			}
		})
	}
}
