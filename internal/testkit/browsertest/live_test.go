package browsertest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const panelState = "document.querySelector('#trains')?.dataset.state"

func TestALongAnswerChangesInPlace(t *testing.T) {
	b, c := newBrowser(t, "en"), startRailway(t, 1700)
	b.open(c.Nodes[0].URL + "/?from=E&to=F")
	b.await("document.querySelectorAll('.row').length", "1700")
	b.focus("[data-train=S899] [data-class=second]")
	b.press(kb.ArrowDown)
	const seat = "[data-train=S900] [data-class=second]"
	b.awaitFocus(seat)

	b.value(t, `(window.touched = new Set(), new MutationObserver(changes => changes.filter(c => !c.target.matches('.price'))
		.forEach(c => touched.add(c.target.closest('li')?.dataset.train)))
		.observe(document.querySelector('.rows.counts'), {subtree: true, childList: true}))`)
	sell(t, c, "S900", secondSeatA, 1, 2)
	b.awaitText(seat+" .count", "1")
	sell(t, c, "S900", secondSeatF, 1, 2)
	b.awaitText(seat+" .count", "Waitlist")
	b.awaitFocus(seat)
	b.await("[...touched]", "S900")
}

// front stands between the browser and a node, and lets a test answer the calls that match a pattern.
func front(t *testing.T, c *testcluster.Cluster, pattern string, answer http.HandlerFunc) *httptest.Server {
	mux := http.NewServeMux()
	mux.Handle("/", c.Nodes[0].API)
	mux.Handle(pattern, answer)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.Config.Close()
		server.Close()
	})
	return server
}

func (s *pageSuite) TestACutStreamShowsAndResumes() {
	t, b, c := s.start("en")
	var cut, resumed atomic.Bool
	server := front(t, c, "/v1/availability/watch", func(w http.ResponseWriter, r *http.Request) {
		if cut.Load() {
			panic(http.ErrAbortHandler)
		}
		resumed.Store(r.Header.Get("Last-Event-ID") != "")
		c.Nodes[0].API.ServeHTTP(w, r)
	})
	b.open(server.URL + "/?from=A&to=C")
	b.awaitText(".count", "1", "2")
	b.await(panelState, "live")

	cut.Store(true)
	server.CloseClientConnections()
	b.awaitText(".freshness [role=status]", "Cut off")
	sell(t, c, "T/1", secondSeatA, 1, 2)
	cut.Store(false)
	b.awaitText(".count", "1", "1")
	b.await(panelState, "live")
	b.awaitText(".notice")
	require.True(t, resumed.Load())
}

func (s *pageSuite) TestAStreamThatCannotVouchShowsAsStale() {
	t, b, c := s.start("en")
	events := make(chan string, 1)
	b.open(front(t, c, "/v1/availability/watch", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for {
			select {
			case event := <-events:
				fmt.Fprint(w, event+"\n\n")
				w.(http.Flusher).Flush()
			case <-r.Context().Done():
				return
			}
		}
	}).URL + "/?from=A&to=C")
	comment := func(age time.Duration) string {
		return `: {"as_of":"` + time.Now().Add(-age).Format(time.RFC3339) + `"}`
	}
	for _, step := range []struct{ event, state string }{
		{comment(0), "live"},
		{comment(time.Minute), "stale"},
		{comment(0), "live"},
		{"event: problem\ndata: " + `{"status":503,"code":"unavailable","detail":"a partition is loading"}`, "stale"},
	} {
		events <- step.event
		b.await(panelState, step.state)
		require.Equal(t, step.state == "stale", strings.Contains(b.value(t, "document.querySelector('.alarm').textContent"), "may be wrong"))
	}
	require.NotContains(t, b.value(t, "document.body.innerText"), "partition")
}

func TestAnImportReachesEveryOpenView(t *testing.T) {
	c := startRailway(t, 0)
	list, train, purchase := newBrowser(t, "en"), newBrowser(t, "en"), newBrowser(t, "en")
	for _, b := range []*browser{list, train, purchase} {
		b.open(c.Nodes[0].URL + "/?from=A&to=C&class=second")
	}
	train.click(".train")
	purchase.click(".seat")
	show := func(departs, fare string) {
		list.awaitText(".row :is(.end:first-child time, .price)", departs, fare)
		train.awaitText(".fares td:last-child, [data-stop='1'] time", fare, departs)
		purchase.awaitText("dialog :is(.end:first-child time, .fare)", departs, fare)
	}
	show("01:00", "¥50.50")
	c.Import(newTimetable(t, 0, strings.NewReplacer("01:00:00,01:00:00,A", "01:20:00,01:20:00,A", "50.5", "70")))
	show("01:20", "¥70")
}
