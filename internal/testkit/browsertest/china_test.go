package browsertest

import (
	"net/http"
	"net/url"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable/feedtest"
)

func TestOnChinasTimetable(t *testing.T) {
	t.Parallel()
	skipWithoutChromium(t)
	tt := feedtest.RealFeed(t, feedtest.China)
	c := testcluster.Start(t, testcluster.Options{Timetable: tt, Sources: 2, Days: 2, Now: time.Date(2027, 1, 5, 0, 0, 0, 0, tt.Zone)})
	search := func(from, to string) string {
		return url.Values{"from": {from}, "to": {to}, "date": {"2027-01-06"}}.Encode()
	}

	t.Run("Enter takes the first suggestion, and the place searched is shown", func(t *testing.T) {
		b := newBrowser(t, "zh-CN")
		b.do(chromedp.EmulateViewport(narrow, 800))
		b.open(c.Nodes[0].URL + "/?" + search("北京", "上海"))
		b.awaitText(".searched", "北京 → 上海")
		for _, initials := range []string{"heb", "syb", "szb"} {
			reply := testcluster.Call(t, http.MethodGet, c.Nodes[0].URL+"/v1/stations?q="+initials, "", nil)
			first := testcluster.Decode[wire.Places](t, reply, http.StatusOK).Stations[0].Name
			b.fill("#to", initials+kb.Enter)
			b.awaitText(".searched", "北京 → "+first)
			b.awaitValue("#to", first)
			b.pointAt(".searched")
		}
	})

	t.Run("a pinyin keyboard composes in peace", func(t *testing.T) {
		b := newBrowser(t, "zh-CN")
		b.open(c.Nodes[0].URL + "/?" + search("北京", "上海"))
		b.awaitText(".searched", "北京 → 上海")
		b.focus("#to")
		for _, text := range []string{"n", "nan", "nan'jing"} {
			end := int64(len(text))
			b.do(command(input.ImeSetComposition, input.ImeSetCompositionParams{Text: text, SelectionStart: end, SelectionEnd: end}))
			b.awaitValue("#to", text)
			b.awaitText("#to-options li")
		}
		b.do(command(input.InsertText, input.InsertTextParams{Text: "南京"}))
		b.awaitText("#to-options li:first-child span, .searched", "南京", "北京 → 上海")
		b.press(kb.Enter)
		b.awaitText(".searched", "北京 → 南京")
		b.screenshot("china-zh")
	})

	t.Run("days are counted from the traveller's own date", func(t *testing.T) {
		b := newBrowser(t, "en")
		b.open(c.Nodes[0].URL + "/?kind=T&" + search("南京", "上海"))
		b.click("[data-train=T109] .train")
		b.awaitText("dialog h2", "T109 · Wed 6 Jan")
		b.awaitText("[data-aboard] sup, [data-stop='1'] sup", "−1")
		b.screenshot("china-run")
	})

	t.Run("a train has one entry, however many of a city's stations it calls at", func(t *testing.T) {
		reply := testcluster.Call(t, http.MethodGet, c.Nodes[0].URL+"/v1/availability?"+search("哈尔滨", "大连"), "", nil)
		rides, runs := testcluster.Decode[wire.Availability](t, reply, http.StatusOK).Trains, map[string]bool{}
		for _, ride := range rides {
			runs[ride.TripID+ride.ServiceDate] = true
		}
		require.Less(t, len(runs), len(rides))

		b := newBrowser(t, "en")
		b.open(c.Nodes[0].URL + "/?" + search("哈尔滨", "大连"))
		b.awaitText(".found", "Wed 6 Jan · "+strconv.Itoa(len(runs))+" trains")
		b.await("document.querySelectorAll('.row').length", strconv.Itoa(len(runs)))
		b.screenshot("china-grouped")
		b.choose("#filter-alight", "大连北")
		b.choose("#filter-period", "06:00–12:00")
		b.await("[...new Set([...document.querySelectorAll('.span + .end [lang]')].map(e => e.textContent))]", "大连北")
		b.await("[...document.querySelectorAll('.end:first-child time')].every(e => e.textContent >= '06' && e.textContent < '12')", "true")
	})
}
