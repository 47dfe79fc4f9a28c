package browsertest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// openControl opens the operator's form for a train of the first day.
func (b *browser) openControl(c *testcluster.Cluster, train string) {
	b.t.Helper()
	b.open(c.Nodes[0].URL + "/?view=operator" + keysLink(c))
	b.awaitValue("#control-date", c.First.String())
	b.fill("#control-train", train+kb.Enter)
	b.pointAt("#cancelled")
}

// preview gives the operator's change a reason, and requires its dry run to say these things.
func (b *browser) preview(reason string, want ...string) {
	b.t.Helper()
	b.fill("#reason", reason)
	b.await("document.querySelector('#apply').disabled", "true")
	b.click("#preview")
	b.awaitText("#outcome :is(strong, span, summary)", append([]string{"Nothing has changed yet"}, want...)...)
}

func (b *browser) apply() {
	b.t.Helper()
	b.click("#apply")
	b.awaitText("#outcome strong", "The change is made")
	b.awaitIdle()
}

func (s *pageSuite) TestDelayingATrain() {
	t, traveller, c := s.start("en")
	operator, other := newBrowser(t, "en"), newBrowser(t, "en")
	traveller.buy(c, "from=A&to=C", "Ada")

	operator.openControl(c, "T1")
	operator.fill("[data-stop='1'] .delay", "90")
	operator.preview("a signal failure", "Tickets affected: 1")
	traveller.awaitText(".tags")
	operator.apply()
	operator.awaitText(".log li:first-child span", "a signal failure")
	operator.awaitValue("[data-stop='1'] .delay", "90")

	const times = ":is(time, s, .tags)"
	late := []string{"02:30", " timetabled 01:00", "04:30", " timetabled 03:00", "1 h 30 late"}
	traveller.awaitText("#order "+times, late...)
	traveller.awaitText(".row "+times, late...)
	traveller.press(kb.Escape)
	traveller.click(".train")
	traveller.awaitText("dialog :is(.tags, [data-stop='2'] time)", "1 h 30 late", "03:30", "03:30")

	other.open(c.Nodes[0].URL + "/?from=A&to=C&show=journeys")
	other.awaitText(".journey "+times, late...)
	other.click("#view-board")
	other.awaitText("#board h2, .departure:first-child :is(time, .train, .station, .tags, .count)", "Alder", "02:30", "T1", "Cedar", "1 h 30 late", "1", "1")

	// The timetable's departure is past, and the train has yet to come.
	c.SetNow(testcluster.Midnight.Add(80 * time.Minute))
	defer c.SetNow(testcluster.Midnight)
	other.openDesk(c, 7)
	other.checkEntry("Alder")
	other.awaitText("#verdict :is(strong, .tags), .ticket .tags", "Go ahead: entry", "1 h 30 late", "1 h 30 late")
}

func (s *pageSuite) TestCancellingAndReinstatingATrain() {
	t, traveller, c := s.start("en")
	operator, desk, buyer := newBrowser(t, "en"), newBrowser(t, "en"), newBrowser(t, "zh-CN")
	traveller.buy(c, "from=P&to=R", "Ada")
	buyer.open(c.Nodes[0].URL + "/?from=P&to=R")
	buyer.click(".seat[data-class=second]")

	operator.openControl(c, "G1")
	operator.click("#cancelled")
	operator.preview("a storm", "Tickets affected: 1")
	operator.apply()

	traveller.awaitText("#order :is(.verdict strong, .tags)", "You cannot travel as booked", "Train cancelled")
	traveller.awaitText(".cancelled :is(.train, .tags), .counts > .row .train", "G1", "Train cancelled", "K2")
	buyer.awaitText("dialog :is(.tags, .count, .checkout .notice)", "列车停运", "–", "列车停运")
	buyer.await("document.querySelector('#place').disabled", "true")
	buyer.press(kb.Escape)
	buyer.click(".cancelled .train")
	buyer.awaitText("dialog :is(.tags, .whole [data-class=second])", "列车停运", "–")
	buyer.open(c.Nodes[0].URL + "/?view=board&station=P")
	buyer.awaitText(".departure:nth-child(-n+2) .tags", "列车停运", "正点")

	desk.openDesk(c, 7)
	desk.checkEntry("Pine")
	desk.awaitText("#verdict :is(strong, .verdict > span), .ticket .tags", "Do not admit", "The train is cancelled.", "Train cancelled")
	desk.click(".override summary")
	desk.fill("#override-reason", "sent to the next train"+kb.Enter)
	desk.awaitText("#verdict :is(strong, .verdict > span)", "Go ahead: entry", "Let through by staff. It has been recorded.")

	operator.click("#cancelled")
	operator.preview("the storm has passed", "Tickets affected: 1")
	operator.apply()
	operator.awaitText(".log li:nth-child(-n+3) span", "the storm has passed", "sent to the next train", "a storm")
	traveller.awaitText(".cancelled .train, .tags")
	traveller.awaitText(".row .train", "G1", "K2")
}

func (s *pageSuite) TestSkippingAStop() {
	t, traveller, c := s.start("en")
	operator := newBrowser(t, "en")
	traveller.buy(c, "from=Q&to=R", "Ada")
	operator.openControl(c, "G1")
	operator.click("[data-stop='2'] .skip-stop")
	operator.preview("a closed platform", "Tickets affected: 1")
	operator.apply()

	traveller.awaitText(".cancelled .tags, #order .tags", "Not stopping", "Not stopping")
	traveller.press(kb.Escape)
	traveller.click(".cancelled .train")
	traveller.awaitText("[data-stop='2'] .times, [data-stop='1'] [data-class=second]", "9", "Not stopping")
	traveller.openDesk(c, 7)
	traveller.checkEntry("Quince")
	traveller.awaitText(".verdict > span", "The train is not stopping at one of the ticket’s stations.")
}

func (s *pageSuite) TestClosingSeatsAndSwappingTheTrainSet() {
	t, b, c := s.start("en")
	sell(t, c, "T/1", firstSeat, 1, 3)
	sell(t, c, "T/1", secondSeatA, 1, 3)
	b.openControl(c, "T1")
	b.fill("#closed", "coach two")
	b.await("document.querySelector('#closed').validity.valid", "false")
	b.fill("#closed", "2/1")
	b.preview("a broken seat", "Tickets affected: 1", "Moved to another seat: 1")
	b.apply()

	b.fill("#closed", kb.Backspace)
	b.choose("#consist", "tiny")
	b.preview("a shorter set", "Tickets affected: 2", "Moved to another seat: 1", "Left without a seat: 1")
	b.apply()

	b.openDesk(c, int(firstSeat))
	b.checkEntry("Alder")
	b.awaitText(".verdict > span, .ticket :is(.tag, .label)", "The ticket has lost its seat. It can be changed or refunded.", "Seat lost", "No seat")
}

func (s *pageSuite) TestACountThatIsNotExactSaysSo() {
	t, b, c := s.start("en")
	b.open(front(t, c, "/v1/availability/watch", func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		c.Nodes[0].API.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/v1/availability?"+r.URL.RawQuery, nil))
		inexact := strings.Replace(strings.TrimSpace(answer.Body.String()), `"remaining"`, `"exact":false,"remaining"`, 1)
		_, _ = w.Write([]byte("data: " + inexact + "\n\n"))
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}).URL + "/?from=P&to=R&class=second")
	b.awaitText(".row :is(.tags, .count)", "Fewer seats may be left", "≤10", "10")
}
