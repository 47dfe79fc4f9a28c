package browsertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s *pageSuite) TestLayoutOnAPhone() {
	t, b, c := s.start("en")
	const rowsOfClasses = `new Set([...document.querySelectorAll('[data-train=G1] .seat')].map(e => e.offsetTop)).size`
	b.open(c.Nodes[0].URL + "/?from=P&to=R")
	b.await(rowsOfClasses, "1")
	b.do(chromedp.EmulateViewport(narrow, 420))
	b.await(rowsOfClasses, "1")

	b.click(".train")
	b.awaitText("[data-stop='2'] .times > span", "arr 00:43", "dep 00:45")
	b.await(`(e => (e.scrollTop = 1000, e.scrollTop > 0 && Math.round(e.querySelector('thead').getBoundingClientRect().top - e.getBoundingClientRect().top)))
		(document.querySelector('dialog .scroll'))`, "0")

	b = newBrowser(t, "en")
	b.do(chromedp.EmulateViewport(narrow, 700))
	b.buy(c, "from=P&to=R", strings.Repeat("Wolfeschlegel", 5))
	b.await(`(e => e.scrollWidth <= e.clientWidth)(document.querySelector('dialog'))`, "true")
}

func (s *pageSuite) TestAnOrderThatIsCutOffCountsDownAndDropsOldMessages() {
	t, b, c := s.start("en")
	var cut atomic.Bool
	b.open(losingFront(t, c, "/v1/", &cut).URL + "/?from=P&to=R" + keysLink(c))
	b.click(".seat[data-class=second]")
	b.enterPassenger(1, "Ada", 7)
	b.click("#place")
	b.await(orderStatus, "held")

	cut.Store(true)
	b.await("document.querySelector('#order').dataset.state", "offline")
	const countdown = "document.querySelector('#order .verdict span').textContent"
	b.await(fmt.Sprintf("%s !== %q", countdown, b.value(t, countdown)), "true")
	b.click("#pay")
	b.awaitText("#order [role=alert]", "The server did not answer. It is safe to try again.")
	cut.Store(false)
	b.await(orderStatus, "paid")
	b.awaitText("#order .notice")
}

// TestEveryViewIsAccessible runs axe-core on each view: wide and light in English, and narrow and dark in Chinese.
func (s *pageSuite) TestEveryViewIsAccessible() {
	t, c := s.T(), s.cluster
	path := os.Getenv("SEATGRID_AXE")
	if path == "" {
		t.Skip("SEATGRID_AXE does not name axe-core's axe.min.js")
	}
	axe, err := os.ReadFile(path)
	require.NoError(t, err)
	changeRun(t, c, "G1", `{"delays": [{"stop": 1, "minutes": 25}]}`)
	changeRun(t, c, "T/1", `{"status": "cancelled"}`)

	for passenger, look := range []struct {
		language, scheme string
		width            int64
	}{{"en", "light", wide}, {"zh-CN", "dark", narrow}} {
		b := newBrowser(t, look.language)
		b.do(chromedp.EmulateViewport(look.width, 800), command(emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}}))
		audit := func(view, ready string) {
			b.await(fmt.Sprintf("document.querySelector(%q) !== null && document.getAnimations().length === 0", ready), "true")
			b.screenshot(view + "-" + look.language)
			assert.Empty(t, b.violations(string(axe)), "%s in %s", view, look.language)
			assert.Equal(t, "true", b.value(t, "document.documentElement.scrollWidth <= innerWidth"), "%s in %s fits", view, look.language)
		}

		b.open(c.Nodes[0].URL + "/?from=P&to=R" + keysLink(c))
		audit("trains", ".price:not(:empty)")
		b.click(".train")
		audit("run", ".by-leg")
		b.press(kb.Escape)
		b.click(".seat[data-class=second]")
		b.enterPassenger(1, "Ada", passenger)
		audit("purchase", ".fare:not(:empty)")
		b.click("#place")
		audit("held", "#pay")
		b.click("#pay")
		b.click(".change-train")
		audit("change", ".choice")
		b.press(kb.Escape)
		audit("paid", ".to-gate")
		b.click(".to-gate")
		b.click("#exit")
		b.awaitIdle()
		b.click(".override summary")
		audit("gate", "#override")
		b.click("#view-orders")
		audit("orders", ".order-line strong")
		b.click("#view-board")
		audit("board", ".departure")
		b.click("#view-search")
		b.click("#show-journeys")
		audit("journeys", ".journey")
		b.open(c.Nodes[0].URL + "/?from=A&to=C")
		audit("cancelled", ".cancelled .row")
		b.openControl(c, "G1")
		b.click("#cancelled")
		b.fill("#reason", "a storm"+kb.Enter)
		audit("control", "#outcome .verdict")
		b.press(kb.Escape)
		audit("operator", ".tiles div")
	}
}

// violations runs axe-core, given its source, and names each rule that the page breaks and where.
func (b *browser) violations(axe string) string {
	b.t.Helper()
	if b.value(b.t, "typeof axe") == "undefined" {
		b.do(chromedp.Evaluate[chromedp.Void](axe))
	}
	found, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`axe.run({preload: false, resultTypes: ['violations']})
		.then(result => result.violations.map(rule => rule.id + ': ' + rule.nodes.map(node => node.target)).join('\n'))`, chromedp.EvalAwaitPromise))
	require.NoError(b.t, err)
	return found
}

// screenshot saves a picture of the tab, if SEATGRID_SCREENSHOTS names a folder.
func (b *browser) screenshot(name string) {
	b.t.Helper()
	folder := os.Getenv("SEATGRID_SCREENSHOTS")
	if folder == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	require.NoError(b.t, err)
	require.NoError(b.t, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o600))
}
