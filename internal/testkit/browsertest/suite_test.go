package browsertest

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/stretchr/testify/suite"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// pageSuite is the tests that share one railway. Each finds it without tickets, orders or changed runs.
type pageSuite struct {
	suite.Suite
	cluster *testcluster.Cluster
}

func TestPage(t *testing.T) {
	t.Parallel()
	suite.Run(t, &pageSuite{cluster: startRailway(t, 0)})
}

func (s *pageSuite) start(language string) (*testing.T, *browser, *testcluster.Cluster) {
	return s.T(), newBrowser(s.T(), language), s.cluster
}

func (s *pageSuite) TearDownTest() {
	t, c := s.T(), s.cluster
	c.Exec(0, `UPDATE seatgrid.orders SET status = 'cancelled', expires_at = NULL WHERE status IN ('queued', 'waitlisted', 'held')`)
	c.Exec(0, `DELETE FROM seatgrid.tickets`)
	for _, tripID := range []string{"T/1", "G1"} {
		changeRun(t, c, tripID, `{"status": "open", "delays": [], "skipped_stops": [], "closed": [], "consist": ""}`)
	}
	reply := testcluster.Call(t, http.MethodGet, c.Nodes[0].URL+"/v1/availability?from=A&to=C&consistent=true", "", nil)
	require.Equal(t, http.StatusOK, reply.Status)
}

// changeRun changes a train of the first day, as an operator's program would.
func changeRun(t *testing.T, c *testcluster.Cluster, tripID, change string) {
	t.Helper()
	address := fmt.Sprintf("%s/v1/runs/%s/%s", c.Nodes[0].URL, url.PathEscape(tripID), c.First)
	reply := testcluster.Call(t, http.MethodPatch, address, c.Keys[state.RoleOps], []byte(change))
	require.Equal(t, http.StatusOK, reply.Status, "%s", reply.Body)
}

func tripOf(t *testing.T, c *testcluster.Cluster, tripID string) *timetable.Trip {
	t.Helper()
	no, ok := c.Timetable.TripNo(tripID)
	require.True(t, ok)
	trip, ok := c.Timetable.Run(rail.NewRunID(no, c.First))
	require.True(t, ok)
	return trip
}

// sellTo sells a seat on the first day to a simulate.Passenger, as a ticket window would.
func sellTo(t *testing.T, c *testcluster.Cluster, passenger int, tripID string, seat rail.Seat, from, to rail.Stop) rail.TicketID {
	t.Helper()
	return c.Sell(testcluster.Sale{Run: rail.NewRunID(tripOf(t, c, tripID).No, c.First), Seat: seat, From: from, To: to, Passenger: passenger})
}

// enterPassenger fills in the nth passenger of an order, from 1, with the document of a simulate.Passenger.
func (b *browser) enterPassenger(nth int, name string, passenger int) {
	b.t.Helper()
	document, _ := simulate.Passenger(passenger)
	b.fill(fmt.Sprintf("fieldset:nth-child(%d) .name", nth), name)
	b.fill(fmt.Sprintf("fieldset:nth-child(%d) .id-number", nth), document.Number)
}

// buy has passenger 7 pay for a second-class seat on the first train of a search, and leaves the order open.
func (b *browser) buy(c *testcluster.Cluster, search, name string) {
	b.t.Helper()
	b.open(c.Nodes[0].URL + "/?" + search + keysLink(c))
	b.click(".seat[data-class=second]")
	b.enterPassenger(1, name, 7)
	b.click("#place")
	b.click("#pay")
	b.await(orderStatus, "paid")
}

// openDesk opens the gate desk with the document of a simulate.Passenger.
func (b *browser) openDesk(c *testcluster.Cluster, passenger int) {
	b.t.Helper()
	document, _ := simulate.Passenger(passenger)
	b.open(c.Nodes[0].URL + "/?view=gate" + keysLink(c))
	b.fill(".id-number", document.Number)
}

func (b *browser) checkEntry(station string) {
	b.t.Helper()
	b.fill("#station", station)
	b.focus("#entry") // which closes the suggestions
	b.click("#entry")
	b.awaitIdle()
}

// awaitIdle waits until no action is under way.
func (b *browser) awaitIdle() {
	b.t.Helper()
	b.await("document.querySelector('[aria-busy]')", "null")
}
