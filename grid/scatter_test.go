package grid_test

import (
	"testing"

	"github.com/seatgrid/seatgrid/grid"
)

// BenchmarkRemoteRead asks another node about 32 entries, from many goroutines at once.
func BenchmarkRemoteRead(b *testing.B) {
	grids := start(b, 2)
	hold(b, grids[1], "value", grids[0])
	b.SetParallelism(16)
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		var r grid.Read
		for pb.Next() {
			r.Reset(0, grid.Freshness{})
			for range 32 {
				r.Add(0, keyHash, 0, 0)
			}
			if err := grids[0].Ask(b.Context(), &r); err != nil {
				b.Error(err)
				return
			}
		}
	})
}
