package browsertest

import (
	"testing"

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
	return "#sales=" + c.Keys[state.RoleSales] + "&gate=" + c.Keys[state.RoleGate]
}

func TestBuyATicketAndTakeItToTheGate(t *testing.T) {
	b, c := newBrowser(t, "en"), startRailway(t, 0)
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
	label := c.Timetable.Trips[0].Consist.Label(secondSeatA + seat - 1)
	b.awaitText(".ticket .label", label)

	b.click(".to-gate")
	b.awaitText("#tickets .label", label)
	b.click("#entry")
	b.awaitText("#verdict strong", "Go ahead: entry")
	b.requireNotKept(number)
	b.await("location.hash", "")
}

func TestWaitlistedOrderOutlivesItsDialog(t *testing.T) {
	b, c := newBrowser(t, "en"), startRailway(t, 0)
	ticket := sell(t, c, "T2", firstSeat, 1, 2)
	b.open(c.Nodes[0].URL + "/?from=C&to=D" + keysLink(c))
	b.awaitText(".count", "Waitlist", "2")
	b.click(".seat[data-class=first]")
	b.awaitText("#place", "Join the waitlist")
	b.click(".made-up")
	b.click("#place")
	b.await(orderStatus, "waitlisted")
	b.press(kb.Escape)

	b.do(chromedp.Reload())
	b.click("#orders button")
	b.await(orderStatus, "waitlisted")
	c.Exec(0, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, ticket)
	b.await(orderStatus, "held")
	b.click("#cancel")
	b.await(orderStatus, "cancelled")
	b.awaitText("#orders button, .seat .count", "1", "2")
}

func TestBuyAJourneyForTwo(t *testing.T) {
	b, c := newBrowser(t, "en"), startRailway(t, 0)
	b.open(c.Nodes[0].URL + "/?from=A&to=D&show=journeys&seats=2" + keysLink(c))
	b.click(".journey .buy")
	b.click("fieldset:first-child .made-up")
	b.click("fieldset:last-child .made-up")
	b.click("#place")
	b.awaitText("#pay", "Pay ¥202")
	b.awaitText(".ticket .spread strong", "T1 · Mon 3 Mar", "T1 · Mon 3 Mar", "T2 · Mon 3 Mar", "T2 · Mon 3 Mar")
}
