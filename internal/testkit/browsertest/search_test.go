package browsertest

import (
	"net/http"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func (s *pageSuite) TestSearchByKeyboard() {
	_, b, c := s.start("en-US")
	b.open(c.Nodes[0].URL)
	b.awaitText(".now", "Mon 3 Mar 00:00")
	b.awaitText(".days small", "Today", "Tue")

	b.focus("#to")
	b.press("dogwood")
	b.focus("#from")
	b.press("ced")
	b.awaitText("#from-options [role=option] span", "Cedar")
	b.press(kb.ArrowDown + kb.Enter)
	b.awaitText(".row time", "04:00", "02:00+1 1 day later")
	b.awaitText(".row .span", "21 h 00")
	b.awaitText(".row .count", "1", "2")

	b.focus(".days :checked")
	b.press(kb.ArrowRight)
	b.awaitText("#trains h2", "Cedar → Dogwood Tue 4 Mar · 1 train")
	b.await("location.search", "?from=C&to=D&date=2031-03-04")

	b.click("#swap")
	b.awaitText(".aside span", "No direct train is still to leave on this day.")
	b.do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	b.awaitText(".train", "T2")
	b.do(chromedp.Reload())
	b.await("document.querySelector('#from').value", "Cedar")

	b.focus("#to")
	b.press("dogwoud" + kb.Enter)
	b.awaitText("[role=alert] strong", "No station or city has that name.")
	b.click("[role=alert] button")
	b.awaitText(".train", "T2")
}

func (s *pageSuite) TestJourneysAlternativesAndSeatsByLegInChinese() {
	t, b, c := s.start("zh-CN")
	sell(t, c, "T/1", secondSeatA, 1, 2)
	sell(t, c, "T/1", secondSeatF, 2, 3)

	b.open(c.Nodes[0].URL + "/?from=A&to=C&class=second")
	b.awaitText(".aside span", "1个车次已售完。")
	b.click(".train")
	b.awaitText(".by-leg .whole [data-class=second] .count", "0")
	b.awaitText(".by-leg tbody [data-class=second] .count", "1", "1")
	b.awaitText(".by-leg .station", "Alder", markup, "Cedar")
	b.press(kb.Escape)
	b.awaitFocus(".train")

	b.click(".aside a")
	b.awaitText("[data-kind=seat_change] .change", "无需下车，在"+markup+"换座")
	b.click("#language")
	b.awaitText("[data-kind=seat_change] :is(.tag, .fare)", "Change of seat", "¥101")

	b.open(c.Nodes[0].URL + "/?from=M&to=D&show=journeys")
	b.awaitText(".journey :is(.train, .change)", "T1", "Change at Cedar · 1 h 00", "T2")
	b.await("document.querySelector('#from').value", markup)
	b.focus("#to")
	b.press("<img")
	b.awaitText("#to-options [role=option] span", markup)
	b.await("document.querySelectorAll('main img').length", "0")
}

func (s *pageSuite) TestPageIsServedCompressedCachedAndConfined() {
	t, url := s.T(), s.cluster.Nodes[0].URL
	for path, kind := range map[string]string{"/": "text/html", "/assets/main.js": "javascript", "/assets/base.css": "text/css"} {
		reply := testcluster.Call(t, http.MethodGet, url+path, "", nil)
		assert.Equal(t, http.StatusOK, reply.Status, path)
		assert.Contains(t, reply.Header.Get("Content-Type"), kind)
		assert.Contains(t, reply.Header.Get("Content-Security-Policy"), "default-src 'none'")
		assert.Equal(t, "nosniff", reply.Header.Get("X-Content-Type-Options"))
		assert.Equal(t, http.StatusNotModified, testcluster.Call(t, http.MethodGet, url+path, "", nil, "If-None-Match", reply.Header.Get("ETag")).Status)
	}
	assert.Equal(t, "gzip", testcluster.Call(t, http.MethodGet, url+"/assets/main.js", "", nil, "Accept-Encoding", "gzip").Header.Get("Content-Encoding"))
	for _, path := range []string{"/assets/", "/assets/missing.js"} {
		assert.Equal(t, http.StatusNotFound, testcluster.Call(t, http.MethodGet, url+path, "", nil).Status, path)
	}
}
