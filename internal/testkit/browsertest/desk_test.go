package browsertest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func (s *pageSuite) TestGateDesk() {
	t, b, c := s.start("en")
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
		{"M", "exit", "Go ahead: exit", "Exited"},
		{"A", "entry", "Do not admit|The ticket has already been through this gate.", "Exited"},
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

func (s *pageSuite) TestOnePassageGetsOneVerdict() {
	t, b, c := s.start("en")
	sellTo(t, c, 7, "G1", 0, 1, 3)
	sellTo(t, c, 7, "K2", 0, 1, 2)
	b.openDesk(c, 7)
	b.fill("#station", "pin"+kb.Enter)
	b.awaitValue("#station", "Pine")
	b.click("#lookup")
	b.awaitText(".ticket .tag", "Paid", "Paid")
	b.awaitText("#verdict", "")

	for range 2 {
		b.click("#entry")
		b.awaitText("#verdict strong", "Go ahead: entry")
		b.awaitIdle()
		b.awaitText(".ticket .tag", "Entered", "Paid")
	}
}

func (s *pageSuite) TestAGateWithoutKeysSpendsOneTicketOnTwoReadings() {
	t, c := s.T(), s.cluster
	first, second := sellTo(t, c, 7, "G1", 0, 1, 3), sellTo(t, c, 7, "K2", 0, 1, 2)
	document, _ := simulate.Passenger(7)
	read := func() string {
		body := map[string]string{"id_number": document.Number, "station": "P", "direction": "entry"}
		reply := testcluster.Call(t, http.MethodPost, c.Nodes[0].URL+"/v1/gates/check?consistent=true", c.Keys[state.RoleGate], body)
		verdict := testcluster.Decode[wire.Verdict](t, reply, http.StatusOK)
		return fmt.Sprint(verdict.Reason, " ", verdict.Ticket.ID)
	}
	require.Equal(t, fmt.Sprint("ok ", first), read())
	require.Equal(t, fmt.Sprint("already_used ", first), read())
	c.SetNow(testcluster.Midnight.Add(10 * time.Second))
	defer c.SetNow(testcluster.Midnight)
	require.Equal(t, fmt.Sprint("ok ", second), read())
}

func (s *pageSuite) TestStaffAreToldOfARefund() {
	t, b, c := s.start("en")
	c.Exec(0, `UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = $1`, sellTo(t, c, 7, "G1", 0, 1, 3))
	b.openDesk(c, 7)
	b.checkEntry("Pine")
	b.awaitText("#verdict :is(strong, span)", "Do not admit", "The ticket was refunded.")

	sellTo(t, c, 7, "T2", firstSeat, 1, 2) // a live ticket from another station does not hide it
	b.checkEntry("Alder")
	b.awaitText("#verdict span", "The ticket is for another station.")
	b.checkEntry("Pine")
	b.awaitText("#verdict span", "The ticket was refunded.")
}

func TestWhenPostgresStopsNothingIsMadeUp(t *testing.T) {
	b, server := newBrowser(t, "en"), pgtest.Server(t, pgtest.Options{})
	url, err := server.CreateDatabase(t.Context(), "railway")
	require.NoError(t, err)
	c := testcluster.Start(t, testcluster.Options{URLs: []string{url}, Timetable: newTimetable(t, 0, strings.NewReplacer()), Days: 1})
	b.open(c.Nodes[0].URL + "/?view=operator" + keysLink(c))
	b.awaitText(".verdict strong", "Healthy")
	b.await("location.hash", "")
	b.awaitText("#nodes :is(.tag, .gauge)", "Serving", fmt.Sprintf("%d / %[1]d", grid.Partitions))
	b.await("document.querySelector('.line').getTotalLength() > 0", "true")

	require.NoError(t, server.Halt())
	b.awaitText(".verdict strong", "Needs attention")
	b.await("document.querySelector('#troubles .bad') !== null", "true")
	b.awaitText(".tiles div:last-child dd, #sources td:nth-last-child(-n+3)", "–", "–", "–", "–")
	b.click("#view-gate")
	b.fill(".id-number", "110101199003070011"+kb.Enter)
	b.awaitText("[role=alert]", "The server cannot answer just now. It is safe to try again.")

	b.click("#view-operator")
	c.Close()
	b.awaitText(".freshness [role=status]", "Cut off")
}
