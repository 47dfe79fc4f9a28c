package browsertest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/state"
)

func TestGateDesk(t *testing.T) {
	b, c := newBrowser(t, "en"), startRailway(t, 0)
	sell(t, c, "T/1", firstSeat, 1, 2)
	// JavaScript would round this id, and the plan's fare is 90.
	c.Exec(0, `UPDATE seatgrid.tickets SET id = 1682790903965503489, fare_hundredths = 7500`)
	document, name := simulate.Passenger(int(firstSeat))
	b.open(c.Nodes[0].URL + "/?view=gate")
	b.focus(".id-number")
	b.press(document.Number[:17] + kb.Enter)

	b.awaitFocus("#key")
	b.press(c.Keys[state.RoleSales] + "x" + kb.Enter)
	b.awaitText("dialog [role=alert]", "That key was refused. It is mistyped, revoked or for another role.")
	b.press(c.Keys[state.RoleGate] + kb.Enter)
	b.awaitText("#tickets", "This resident ID fails its check digit. It is probably mistyped.")
	b.awaitFocus(".id-number")
	b.press(document.Number[17:] + kb.Enter) // the caret is back where it was before the key dialog
	b.awaitText(".ticket :is(.tag, .station)", "Paid", "Alder", markup)

	b.click(".collect")
	b.awaitText(".ticket :is(.tag, .stub span)", "Collected", name+" · ¥75")
	for _, step := range []struct{ station, direction, verdict, status string }{
		{"M", "entry", "Do not admit|The ticket is for another station.", "Collected"},
		{"M", "exit", "Do not admit|The ticket was never checked in.", "Collected"},
		{"A", "entry", "Go ahead: entry", "Entered"},
		{"A", "entry", "Do not admit|The ticket has already been through this gate.", "Entered"},
		{"M", "exit", "Go ahead: exit", "Exited"},
	} {
		b.click("[data-station=" + step.station + "]")
		b.click("#" + step.direction)
		b.awaitText("#verdict :is(strong, span)", strings.Split(step.verdict, "|")...)
		b.awaitText(".ticket .tag", step.status)
	}
	b.requireNotKept(document.Number[:17])

	b.focus(".id-number")
	b.press("0")
	b.awaitText("#verdict, .ticket", "")
}

func TestOperatorsView(t *testing.T) {
	b, c := newBrowser(t, "en"), startRailway(t, 0)
	b.open(c.Nodes[0].URL + "/?view=operator#ops=" + c.Keys[state.RoleOps])
	b.awaitText(".verdict strong", "Healthy")
	b.await("location.hash", "")
	b.awaitText("#nodes :is(.tag, .gauge)", "Serving", fmt.Sprintf("%d / %[1]d", grid.Partitions))
	b.await("document.querySelector('.line').getTotalLength() > 0", "true")
	c.Close()
	b.awaitText(".freshness [role=status]", "Cut off")
}
