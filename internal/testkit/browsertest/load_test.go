package browsertest

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkFirstLoad opens the page in a tab that has never seen it, and reports when it was first drawn.
func BenchmarkFirstLoad(b *testing.B) {
	url := startRailway(b, 0).Nodes[0].URL
	var drawn, bytes []float64
	for b.Loop() {
		page := newBrowser(b, "en")
		page.open(url)
		const paint = `performance.getEntriesByName('first-contentful-paint')`
		page.await(paint+`.length > 0 && document.querySelector('form') !== null`, "true")
		number := func(expression string) float64 {
			n, err := strconv.ParseFloat(page.value(b, expression), 64)
			require.NoError(b, err)
			return n
		}
		drawn = append(drawn, number(paint+`[0].startTime`))
		bytes = append(bytes, number(`performance.getEntries().reduce((sum, e) => sum + (e.transferSize ?? 0), 0)`))
	}
	slices.Sort(drawn)
	b.ReportMetric(drawn[len(drawn)/2], "ms-to-paint")
	b.ReportMetric(bytes[0], "bytes")
	b.ReportMetric(0, "ns/op")
}
