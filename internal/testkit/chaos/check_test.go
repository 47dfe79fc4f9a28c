package chaos

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/oracle"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	maxStaleness   = 15 * time.Second
	tightStaleness = time.Second
	clockTime      = "15:04:05.000"
)

var (
	errNeverSo = errors.New("no allowed state matches")
	numbers    = regexp.MustCompile(`\d+`)
)

// verdict is what the checker made of all exchanges.
type verdict struct {
	// answers counts the 200s by kind and mode.
	answers      map[string]int
	rows, broken int
	unavailable  []*exchange
	wrong        []error
}

// check judges every exchange so far. The writers and readers must have stopped.
func (tr *traffic) check() verdict {
	v := verdict{answers: map[string]int{}}
	for _, e := range tr.exchanges {
		err := e.err
		switch {
		case e.excused:
			v.broken++
			err = nil
		case err != nil:
		case e.reply.Status == http.StatusServiceUnavailable && e.reply.Header.Get("Retry-After") != "":
			v.unavailable = append(v.unavailable, e)
		case e.reply.Status != http.StatusOK:
			err = fmt.Errorf("status %d with Retry-After %q: %s", e.reply.Status, e.reply.Header.Get("Retry-After"), e.reply.Body)
		default:
			v.answers[e.kind()]++
			v.rows += len(e.answer.Trains)
			err = tr.checkAnswer(e)
		}
		if err != nil {
			v.wrong = append(v.wrong, fmt.Errorf("%s: %w", e, err))
		}
	}
	return v
}

func (e *exchange) kind() string {
	if e.rides == nil {
		return "lookup/" + string(e.mode)
	}
	return "availability/" + string(e.mode)
}

func (e *exchange) String() string {
	return fmt.Sprintf("%s on %s, %s to %s", e.kind(), e.host, e.sent.Format(clockTime), e.arrived.Format(clockTime))
}

func (tr *traffic) checkAnswer(e *exchange) error {
	asOf, oldest := e.answer.AsOf, maxStaleness
	if e.mode == fresh {
		oldest = tightStaleness
	}
	// These are the test's own times, whatever a source's clock shows. as_of is cut to the millisecond.
	if asOf.After(e.arrived) || e.sent.Sub(asOf) > oldest+time.Millisecond {
		return fmt.Errorf("as_of is %s", asOf.Format(clockTime))
	}
	if e.mode == after {
		if err := checkReached(e.awaited, e.answer.Position); err != nil {
			return err
		}
	}
	floor := slices.MaxFunc([]time.Time{asOf, e.floor}, time.Time.Compare)
	if e.rides == nil {
		return tr.checkLookup(e, floor)
	}
	shown := map[oracle.Ride]map[string]int{}
	for _, row := range e.answer.Trains {
		row.TripID = row.Train // the id that it had at first
		shown[row.Ride()] = row.Remaining
	}
	if len(e.answer.Trains) != len(e.rides) {
		return fmt.Errorf("%d trains in place of %d", len(e.answer.Trains), len(e.rides))
	}
	for _, ride := range e.rides {
		trip := &tr.Timetable.Trips[ride.Trip]
		counts := shown[oracle.Ride{TripID: trip.ID, Day: ride.Run.Date(), From: ride.From, To: ride.To}]
		if err := findAmong(tr.allowedCounts(ride, floor, e.arrived), counts); err != nil {
			return fmt.Errorf("%s as of %s: %w", trip.ID, asOf.Format(clockTime), err)
		}
	}
	return nil
}

func findAmong(allowed iter.Seq[map[string]int], shown map[string]int) error {
	var tried []map[string]int
	for counts := range allowed {
		if maps.Equal(counts, shown) {
			return nil
		}
		tried = append(tried, counts)
	}
	return fmt.Errorf("%w: it shows %v, and had %.1000s", errNeverSo, shown, fmt.Sprint(tried))
}

// countsInHistory returns the counts that a reply may show for a run that the writers sell.
func (tr *traffic) countsInHistory(ride timetable.Ride, floor, arrived time.Time) iter.Seq[map[string]int] {
	var allowed []map[string]int
	for _, s := range tr.runs[ride.Run].allowed(floor, arrived) {
		allowed = append(allowed, s.remaining(tr.Timetable.Trips[ride.Trip].Consist, ride.From, ride.To))
	}
	return slices.Values(allowed)
}

// checkReached compares positions, and not as_of, which each node works out with a margin of its own.
func checkReached(awaited, shown string) error {
	wanted, wantedErr := rail.ParseToken(awaited, sources)
	reached, reachedErr := rail.ParseToken(shown, sources)
	if err := errors.Join(wantedErr, reachedErr); err != nil {
		return err
	}
	for source := range sources {
		if !reached[source].Covers(wanted[source]) {
			return fmt.Errorf("the position went back from %s to %s", awaited, shown)
		}
	}
	return nil
}

func (tr *traffic) checkLookup(e *exchange, floor time.Time) error {
	var shown []rail.TicketID
	for _, t := range e.answer.Tickets {
		shown = append(shown, t.ID)
	}
	slices.Sort(shown)
	allowed := tr.people[e.passenger].allowed(floor, e.arrived)
	if !slices.ContainsFunc(allowed, func(s runState) bool { return slices.Equal(ids(s.tickets), shown) }) {
		return fmt.Errorf("%w: passenger %d shows tickets %v as of %s", errNeverSo, e.passenger, shown, e.answer.AsOf.Format(clockTime))
	}
	return nil
}

// report logs the totals, and fails the test on any wrong reply.
func (tr *traffic) report() verdict {
	tr.t.Helper()
	v := tr.check()
	var commits, inDoubt, lost int
	for _, w := range tr.writers {
		commits += len(w.committed)
		inDoubt += w.inDoubt
		lost += w.lost
	}
	tr.t.Logf("%d commits on %d runs, %d settled after a lost reply, %d more lost in failovers", commits, len(tr.runs), inDoubt, lost)
	tr.t.Logf("checked %v with %d rows; %d were 503; %d met a node that was being stopped or frozen", v.answers, v.rows, len(v.unavailable), v.broken)
	causes := map[string]int{}
	for _, e := range v.unavailable {
		var problem struct{ Detail string }
		assert.NoError(tr.t, json.Unmarshal(e.reply.Body, &problem))
		cause, _, _ := strings.Cut(numbers.ReplaceAllString(problem.Detail, "N"), ":")
		causes[cause]++
	}
	tr.logCounts(causes)
	if len(v.wrong) > 0 {
		tr.t.Errorf("%d wrong replies, the first of them:\n%v", len(v.wrong), errors.Join(v.wrong[:min(len(v.wrong), 10)]...))
	}
	return v
}

func (tr *traffic) logCounts(counts map[string]int) {
	tr.t.Helper()
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		tr.t.Logf("%5d × %s", counts[name], name)
	}
}
