package browsertest

import (
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const orderStatus = "document.querySelector('#order')?.dataset.status"

// keysLink is the end of the link that the demo prints.
func keysLink(c *testcluster.Cluster) string {
	return "#sales=" + c.Keys[state.RoleSales] + "&gate=" + c.Keys[state.RoleGate] + "&ops=" + c.Keys[state.RoleOps]
}

func (s *pageSuite) TestBuyATicketAndTakeItToTheGate() {
	t, b, c := s.start("en")
	b.open(c.Nodes[0].URL + "/?from=A&to=C" + keysLink(c))
	b.click(".seat[data-class=second]")
	b.awaitText(".summary .count, .checkout .fare", "2", "¥50.50")
	b.click(".made-up")
	number := b.value(t, "document.querySelector('.id-number').value")
	require.False(t, rail.Document{Type: rail.Resident, Number: number}.Mistyped())

	b.click("#place")
	b.await(orderStatus, "held")
	b.awaitText(".seat[data-class=second] .count, .summary .count", "1", "1")
	b.click("#pay")
	b.await(orderStatus, "paid")
	var seat rail.Seat
	require.NoError(t, c.Store.Sources[0].Pool.QueryRow(t.Context(),
		`SELECT seat FROM seatgrid.tickets WHERE id_number = $1 AND class = 'second' AND status = 'paid'`, number).Scan(&seat))
	label := tripOf(t, c, "T/1").Consist.Label(secondSeatA + seat - 1)
	b.awaitText(".ticket .label", label)

	b.click(".to-gate")
	b.awaitText("#tickets .label", label)
	b.click("#entry")
	b.awaitText("#verdict strong", "Go ahead: entry")
	b.requireNotKept(number)
	b.await("location.hash", "")
}

func (s *pageSuite) TestWaitlistedOrderOutlivesItsDialog() {
	t, b, c := s.start("en")
	ticket := sell(t, c, "T2", firstSeat, 1, 2)
	b.open(c.Nodes[0].URL + "/?from=C&to=D" + keysLink(c))
	b.awaitText(".count", "Waitlist", "2")
	b.click(".seat[data-class=first]")
	b.awaitText("#place", "Join the waitlist")
	b.enterPassenger(1, "Ada", 10)
	b.click("#place")
	b.await(orderStatus, "waitlisted")
	b.press(kb.Escape)

	b.click(".seat[data-class=first]")
	b.awaitText("#place", "Join the waitlist")
	b.enterPassenger(1, "Ada", 10)
	b.click("#place")
	b.awaitText(".checkout [role=alert]", "A passenger is already on the waitlist for this train and class.")
	b.press(kb.Escape)
	b.awaitText("dialog")

	b.do(chromedp.Reload())
	b.awaitText("#orders :is(p, small, .tag)", "T2 Mon 3 Mar 04:00 · Cedar → Dogwood", "Ada", "On the waitlist", "The waitlist closes Mon 3 Mar 02:00.")
	b.click("#orders button")
	b.await(orderStatus, "waitlisted")
	b.awaitText("#order .ticket :is(strong, .stub span)", "T2 · Mon 3 Mar", "Ada")
	c.Exec(0, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, ticket)
	b.await(orderStatus, "held")

	b.press(kb.Escape)
	b.awaitText("#orders .tag", "Your seats are held")
	b.await("/^Pay within \\d+ min/.test(document.querySelector('#orders .progress small').textContent)", "true")
	c.Exec(0, `UPDATE seatgrid.orders SET expires_at = now() - interval '1 day' WHERE status = 'held'`)
	b.awaitText("#orders .progress > *", "The order has expired", "The hold has run out.")
	b.click("#orders button")
	b.await(orderStatus, "expired")
	b.awaitText("#orders button, .seat .count", "1", "2")
}

func (s *pageSuite) TestBuyAJourneyForTwo() {
	_, b, c := s.start("en")
	b.open(c.Nodes[0].URL + "/?from=A&to=D&show=journeys&seats=2" + keysLink(c))
	b.click(".journey .buy")
	b.click("fieldset:first-child .made-up")
	b.click("fieldset:last-child .made-up")
	b.click("#place")
	b.awaitText("#pay", "Pay ¥202")
	b.awaitText(".ticket .spread strong", "T1 · Mon 3 Mar", "T1 · Mon 3 Mar", "T2 · Mon 3 Mar", "T2 · Mon 3 Mar")
}
