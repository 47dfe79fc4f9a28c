package browsertest

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// openOrders counts the orders that are queued, waitlisted or held.
func openOrders(b *browser, c *testcluster.Cluster) (n int) {
	b.t.Helper()
	require.NoError(b.t, c.Store.Sources[0].Pool.QueryRow(b.t.Context(),
		`SELECT count(*) FROM seatgrid.orders WHERE status IN ('queued', 'waitlisted', 'held')`).Scan(&n))
	return n
}

// losingFront passes every call to the node, but while `lose` is set it loses the replies to those that match a pattern.
func losingFront(t *testing.T, c *testcluster.Cluster, pattern string, lose *atomic.Bool) *httptest.Server {
	return front(t, c, pattern, func(w http.ResponseWriter, r *http.Request) {
		if !lose.Load() {
			c.Nodes[0].API.ServeHTTP(w, r)
			return
		}
		c.Nodes[0].API.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	})
}

// openPurchaseForTwo opens the form for two second-class seats on G1.
func (b *browser) openPurchaseForTwo(c *testcluster.Cluster, from string) {
	b.t.Helper()
	b.open(c.Nodes[0].URL + "/?to=R&from=" + from + keysLink(c))
	b.click(".seat[data-class=second]")
	b.click(".purchase > div > button")
	b.enterPassenger(1, "Ada", 7)
	b.enterPassenger(2, "Bo", 8)
}

func (s *pageSuite) TestASecondPressOfHoldSeatsDoesNotPay() {
	_, b, c := s.start("en")
	b.openPurchaseForTwo(c, "P")
	x, y := b.pointAt("#place")
	b.do(chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	b.await(orderStatus, "held")
	b.do(chromedp.MouseClickXY(x, y))
	b.press(kb.Enter)
	b.awaitIdle()
	b.await(orderStatus, "held")
	s.Equal(1, openOrders(b, c))

	// Whatever comes under the pointer after Pay is not pressed either.
	x, y = b.pointAt("#pay")
	b.do(chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	b.await(orderStatus, "paid")
	b.awaitText("dialog h2", "Buy tickets")
}

func (s *pageSuite) TestAMistypedResidentIDShowsBeforePayment() {
	t, b, c := s.start("en")
	document, _ := simulate.Passenger(8)
	right := document.Number
	document.Number = right[:6] + right[7:8] + right[6:7] + right[8:]
	require.True(t, document.Mistyped())

	const warning = "This resident ID fails its check digit. It is probably mistyped."
	b.openPurchaseForTwo(c, "P")
	b.fill("fieldset:nth-child(2) .id-number", document.Number)
	b.awaitText("fieldset .notice", "", warning)
	b.click("#place")
	b.await(orderStatus, "held")
	b.awaitText("#hint", "Bo"+warning+"Correct it")
	b.click("#hint button")
	b.awaitFocus("fieldset:nth-child(2) .id-number")
	s.Zero(openOrders(b, c))

	b.fill("fieldset:nth-child(2) .id-number", right)
	b.click("#place")
	b.await(orderStatus, "held")
	b.awaitText("#hint")
}

func (s *pageSuite) TestPressingAgainAfterALostReplyFindsTheSameOrder() {
	t, b, c := s.start("en")
	var lose atomic.Bool
	lose.Store(true)
	b.open(losingFront(t, c, "POST /v1/orders", &lose).URL + "/?from=C&to=D" + keysLink(c))
	b.click(".seat[data-class=first]")
	b.enterPassenger(1, "Ada", 7)
	b.click("#place")
	b.awaitText(".summary .count, .checkout [role=alert], #place", "0", "The server did not answer. It is safe to try again.", "Try again")
	lose.Store(false)
	b.click("#place")
	b.await(orderStatus, "held")
	s.Equal(1, openOrders(b, c))
}

func (s *pageSuite) TestARefusalLeadsBackToItsPassenger() {
	t, b, c := s.start("en")
	sellTo(t, c, 8, "G1", 0, 1, 2)
	b.openPurchaseForTwo(c, "P")
	b.click("#place")
	b.awaitText("fieldset .notice", "", "Bo already has a ticket for that time: G1, Mon 3 Mar 00:30.")
	b.awaitFocus("fieldset:nth-child(2) .id-number")
	b.awaitValue("fieldset:nth-child(1) .name", "Ada")

	b.enterPassenger(2, "Bo", 7)
	b.click("#place")
	b.awaitText("fieldset .notice", "", "Another passenger of this order has the same document.")
	b.enterPassenger(2, "123", 9)
	b.click("#place")
	b.awaitText("fieldset .notice", "", "Enter the name as it stands on the document.")
	b.awaitFocus("fieldset:nth-child(2) .name")
	s.NotContains(b.value(t, "document.body.innerText"), "passengers[")
}

func (s *pageSuite) TestAnOrderIsFoundAgainAndChangedAndRefunded() {
	t, first, c := s.start("en")
	first.buy(c, "from=P&to=R", "Ada")
	number := first.value(t, "document.querySelector('#order code').textContent")

	b := newBrowser(t, "en")
	b.open(c.Nodes[0].URL + "/?view=orders" + keysLink(c))
	b.fill("#order-number", number+kb.Enter)
	b.awaitText("#order :is(.spread strong, .stub span)", "G1 · Mon 3 Mar", "Ada · ¥50.50")
	b.click(".change-train")
	b.click(".choice")
	b.awaitText(".checkout small", "New fare ¥50.50; paid ¥50.50")
	b.click("#change")
	b.awaitText("#order :is(.verdict strong, .spread strong)", "Paid", "K2 · Mon 3 Mar")
	b.click(".refund")
	b.click("#refund")
	b.await(orderStatus, "refunded")
	b.press(kb.Escape)
	b.do(chromedp.Reload())
	b.awaitText("#orders :is(strong, .tag)", "K2", "Refunded", "G1", "Changed to another train")
	b.requireNotKept("Ada")
	first.await(orderStatus, "changed")
}

func (s *pageSuite) TestAPairSitsSideBySide() {
	t, b, c := s.start("en")
	const rowOneA rail.Seat = 7
	for i, to := range []rail.Stop{2, 3, 2} {
		sellTo(t, c, 20+i, "G1", rowOneA+rail.Seat(i), 1, to)
	}
	b.openPurchaseForTwo(c, "Q")
	b.click("#place")
	b.awaitText(".ticket .label", "01D", "01F")
}
