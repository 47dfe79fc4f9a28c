package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func TestQueryAndLookupTables(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Days: 1})
	sh := shellFor(t, c).with("SEATGRID_SERVER=" + strings.TrimPrefix(c.Nodes[0].URL, "http://"))

	table := sh.ok("query", "北京", "shanghai")
	lines := strings.Split(strings.TrimSpace(table), "\n")
	require.Len(t, lines, 28)
	for _, line := range lines[1:] {
		before, _, _ := strings.Cut(line, "03-03")
		assert.Equal(t, strings.Index(lines[0], "DEPARTS"), runewidth.StringWidth(before), table)
	}
	assert.Regexp(t, `Z281 +北京 +上海 +03-03 19:00 +\d\d:\d\d\+1 `, table)
	assert.Contains(t, sh.ok("query", "青岛", "哈尔滨西"), "No direct train")
	assert.Contains(t, sh.fails("query", "beijingna", "上海"), "北京南")

	trip, run := c.Run(0, 0)
	c.Sell(testcluster.Sale{Run: run, From: 1, To: 2})
	document, _ := simulate.Passenger(0)
	number := document.Number
	found := sh.ok("lookup", number[:6], number[6:], "--consistent")
	assert.Contains(t, found, trip.Train)
	piped := sh.command("lookup")
	piped.Stdin = strings.NewReader("\r\n" + number + "\r\n")
	output, err := piped.Output()
	require.NoError(t, err)
	assert.Equal(t, found, string(output))
	assert.Contains(t, sh.ok("lookup", number[1:]), "check digit")
	assert.Contains(t, sh.fails("lookup"), "stdin")

	day := run.Date().String()
	manifest := sh.ok("run", "manifest", trip.ID, day)
	assert.Contains(t, manifest, number[len(number)-4:])
	assert.NotContains(t, manifest, number)
	assert.Contains(t, sh.ok("run", "rebook", trip.ID, day), "0 rebooked", "nobody is stranded")
	assert.Contains(t, sh.ok("run", "refund", trip.ID, day, "--all"), "1 refunded")
}

func TestStatusSucceedsOnAClusterInTrouble(t *testing.T) {
	t.Parallel()
	const verdict = "not healthy: node 127.0.0.1:7400 is loading"
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"verdict":%q,"nodes":[{"state":"loading"}],"sources":[{"source":1}]}`, verdict)
	}))
	defer node.Close()
	assert.True(t, strings.HasSuffix(shell{t: t}.ok("status", "--server", node.URL), "\n"+verdict+"\n"))
}
