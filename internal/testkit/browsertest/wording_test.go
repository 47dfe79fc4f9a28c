package browsertest

import (
	"net/url"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (s *pageSuite) TestAJourneyOffersSeatsAtThePartysPrice() {
	_, b, c := s.start("en")
	b.open(c.Nodes[0].URL + "/?from=Q&to=R&show=journeys&seats=3")
	b.awaitText(".journey :is(.left small, .price > *)", "Second", "¥151.50", "for 3 passengers")
}

func (s *pageSuite) TestATrainThatIsNotYetOnSaleSaysSo() {
	_, b, c := s.start("en")
	b.open(c.Nodes[0].URL + "/?from=U&to=V")
	b.awaitText(".row :is(.tags, .count)", "On sale Mon 3 Mar 06:00", "Not yet", "Not yet")
	b.click(".train")
	b.awaitText("dialog :is(.tags, .whole .count)", "On sale Mon 3 Mar 06:00", "–", "–")
	b.press(kb.Escape)
	b.click("#show-journeys")
	b.awaitText("#journeys .empty", "This day is not on sale yet. Sales open Mon 3 Mar 06:00.")
}

func (s *pageSuite) TestBackClosesADialogAndTypedTextStays() {
	_, b, c := s.start("en")
	b.open(c.Nodes[0].URL + "/?from=A&to=M")
	b.awaitValue("#from", "Alder")
	b.fill("#to", "cedar"+kb.Enter)
	b.awaitText(".searched", "Alder → Cedar")
	b.click(".train")
	b.do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	b.awaitText("dialog, .searched", "Alder → Cedar")
	b.click(".train")
	b.press(kb.Escape)
	b.await("history.state", "null")
	b.do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	b.awaitText(".searched", "Alder → "+markup)

	b.fill("#to", "half typ")
	for _, control := range []string{"#show-journeys", "#language", "#view-gate", "#view-search"} {
		b.click(control)
	}
	b.awaitValue("#to", "half typ")
	b.click("#view-gate")
	b.fill(".id-number", "1101")
	b.click("#language")
	b.awaitText("h1", "Gate desk")
	b.awaitValue(".id-number", "1101")
}

func (s *pageSuite) TestLinksAreReadAsTheAPIReadsThem() {
	_, b, c := s.start("en")
	const shown = ".found, .seat small:first-of-type, [role=alert] strong"
	for link, want := range map[string][]string{
		"date=20310304&class=Second":            {"Tue 4 Mar · 1 train", "Second"},
		"date=2031/3/4&class=first":             {"Tue 4 Mar · 1 train", "First"},
		"date=&class=" + url.QueryEscape("二等座"): {"Mon 3 Mar · 1 train", "Second"},
		"date=2031-02-31":                       {"Direct trains", "The link’s date cannot be read. Choose a day above."},
	} {
		b.open(c.Nodes[0].URL + "/?from=A&to=C&" + link)
		b.awaitText(shown, want...)
	}
	b.open(c.Nodes[0].URL + "/?from=A&to=C&class=third")
	b.awaitText("[role=alert] strong", "No train has that class.")
	b.click("[role=alert] button")
	b.awaitText(".searched", "Alder → Cedar")
	b.await("document.querySelector('#class').value !== ''", "true")
}

func (s *pageSuite) TestALongListIsSortedAndFiltered() {
	_, b, c := s.start("en")
	b.open(c.Nodes[0].URL + "/?from=P&to=R&class=first")
	b.awaitText(".row :is(.train, .price)", "G1", "¥90", "K2", "¥90")
	b.choose("#filter-sort", "duration")
	b.awaitText(".row .train", "K2", "G1")
	b.choose("#filter-kind", "G")
	b.do(chromedp.Reload())
	b.awaitText(".found, .row .train", "Mon 3 Mar · 1 of 2 trains", "G1")
}
