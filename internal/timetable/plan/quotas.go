package plan

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/input"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// QuotaRule says when some trains go on sale, and which of their seats are kept for which rides.
type QuotaRule struct {
	Scope
	// If Timed is set, a run goes on sale DaysBefore it leaves, when the clocks at its first stop show OpensAt.
	Timed      bool
	DaysBefore rail.Date
	OpensAt    rail.Seconds
	Blocks     []BlockRule // no two of one class name the same coach
}

// BlockRule keeps some seats of a class for certain rides. It has either Coaches or Seats, and at least
// one of BoardAt and AsFarAs.
type BlockRule struct {
	Line    int
	Class   string       // in lower case
	Coaches []int        // whole coaches, by number
	Seats   int          // a number of seats, taken from the end of the class
	BoardAt []input.Word // the ride must start at one of these places
	AsFarAs []input.Word // the ride must reach the first of these places on the train's way
	Release rail.Seconds // how long before the train leaves its first stop anyone may buy; negative for never
	Reuse   bool         // once a seat has a ticket, anyone may buy its other legs
}

func (r *parser) quotaRule(n *yaml.Node) QuotaRule {
	f := r.Fields(n, "match", "mode", "route", "dates", "on_sale", "blocks")
	rule := QuotaRule{Scope: r.scope(n, f), Timed: f["on_sale"] != nil}
	sale := r.Fields(f["on_sale"], "days_before!", "at")
	rule.DaysBefore = rail.Date(r.Number(sale["days_before"], 0, 3660))
	if at := r.Word(sale["at"]); at.Text != "" {
		clock, ok := rail.ParseClock(at.Text)
		rule.OpensAt = clock
		if !ok || clock >= rail.SecondsPerDay {
			r.FailAt(at.Line, `%q should be a time of day such as "08:30"`, at.Text)
		}
	}
	for _, n := range r.List(f["blocks"]) {
		block := r.blockRule(n)
		for _, other := range rule.Blocks {
			inOther := func(coach int) bool { return slices.Contains(other.Coaches, coach) }
			if other.Class == block.Class && slices.ContainsFunc(block.Coaches, inOther) {
				r.FailAt(block.Line, "this block shares a coach with the one on line %d", other.Line)
			}
		}
		rule.Blocks = append(rule.Blocks, block)
	}
	return rule
}

func (r *parser) blockRule(n *yaml.Node) BlockRule {
	f := r.Fields(n, "class!", "coaches", "seats", "board_at", "as_far_as", "release_hours", "reuse")
	block := BlockRule{
		Line:    n.Line,
		Class:   r.class(r.Word(f["class"])),
		Coaches: r.coachNumbers(f["coaches"]),
		Seats:   r.Number(f["seats"], 1, rail.MaxSeats),
		BoardAt: r.Words(f["board_at"]),
		AsFarAs: r.Words(f["as_far_as"]),
		Release: -1,
		Reuse:   r.Flag(f["reuse"]),
	}
	if f["release_hours"] != nil {
		const secondsPerHundredth, longest = 36, 1 << 30
		block.Release = rail.Seconds(min(r.Decimal(f["release_hours"], 2)*secondsPerHundredth, longest))
	}
	if (block.Seats == 0) == (block.Coaches == nil) {
		r.FailAt(n.Line, "a block needs either `coaches` or `seats`")
	}
	if block.BoardAt == nil && block.AsFarAs == nil {
		r.FailAt(n.Line, "a block needs `board_at` or `as_far_as`, to say whom it is kept for")
	}
	return block
}
