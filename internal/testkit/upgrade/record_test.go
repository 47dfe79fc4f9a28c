package upgrade

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// record is what a release answered about the data that it stored.
type record struct {
	// Keys are the API keys by name. They open nothing but these dumps.
	Keys map[string]string `json:"keys"`
	// Orders are order ids by their part in the story.
	Orders map[string]string `json:"orders"`
	// Answers are those of a running node at the end of the story.
	Answers []answer `json:"answers"`
	// Outputs are those of commands that need no node, once the last one had stopped.
	Outputs []output `json:"outputs"`
	Replays []replay `json:"replays"`
}

type answer struct {
	call
	Status int             `json:"status"`
	Reply  json.RawMessage `json:"reply"`
}

// output is the JSON values that a command printed.
type output struct {
	Args   []string          `json:"args"`
	Values []json.RawMessage `json:"values"`
}

// replay is the answers of a scratch grid at a position or time.
type replay struct {
	Name    string   `json:"name"`
	To      string   `json:"to"`
	Answers []answer `json:"answers"`
}

func (r *railway) answers(calls []call) (answers []answer) {
	for _, c := range calls {
		reply := r.send(r.t, c)
		answers = append(answers, answer{call: c, Status: reply.Status, Reply: reply.Body})
	}
	return answers
}

func (r *railway) output(args ...string) output {
	r.t.Helper()
	printed := output{Args: args}
	decoder := json.NewDecoder(bytes.NewReader(r.run(args...)))
	for {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return printed
		}
		require.NoError(r.t, err)
		printed.Values = append(printed.Values, value)
	}
}

var (
	// prose is the fields that are written for people, and that a release may reword.
	prose = []string{"detail", "title"}
	// moving is the fields of a running node's replies that move on with time.
	moving = []string{"as_of", "position", "now"}
)

func (r *railway) assertAnswers(recorded []answer, ignored ...string) {
	r.t.Helper()
	require.NotEmpty(r.t, recorded)
	for _, want := range recorded {
		got := r.send(r.t, want.call)
		asked := want.Method + " " + want.Path + " " + want.Body
		if assert.Equal(r.t, want.Status, got.Status, "%s\n%s", asked, got.Body) {
			assertSameJSON(r.t, want.Reply, got.Body, slices.Concat(prose, ignored), asked)
		}
	}
}

func (r *railway) assertOutputs(recorded []output) {
	r.t.Helper()
	require.NotEmpty(r.t, recorded)
	for _, want := range recorded {
		got := r.output(want.Args...)
		asked := "seatgrid " + strings.Join(want.Args, " ")
		assert.Equal(r.t, len(want.Values), len(got.Values), "the number of lines from %s", asked)
		for i := range min(len(want.Values), len(got.Values)) {
			wantValue := want.Values[i]
			if want.Args[0] == "report" {
				wantValue = withoutStrandedSales(r.t, wantValue)
			}
			assertSameJSON(r.t, wantValue, got.Values[i], nil, asked)
		}
	}
}

// withoutStrandedSales makes the change to a recorded report that the changelog announces: the tickets
// of a cancelled run are no longer sales, but are to be refunded.
func withoutStrandedSales(t *testing.T, report []byte) []byte {
	t.Helper()
	runs := parse(t, report).([]any)
	for _, each := range runs {
		run := each.(map[string]any)
		if run["status"] != "cancelled" || run["stranded"] != nil {
			continue
		}
		run["stranded"], run["to_refund"] = run["sold"], run["revenue"]
		run["revenue"] = json.Number("0.00")
		for _, figure := range []string{"sold", "held", "unpriced", "load"} {
			run[figure] = 0
		}
		for _, each := range run["legs"].([]any) {
			leg := each.(map[string]any)
			leg["sold"], leg["load"] = 0, 0
		}
	}
	changed, err := json.Marshal(runs)
	require.NoError(t, err)
	return changed
}

// assertSameJSON lets got have fields that want lacks, because a later release may add some.
func assertSameJSON(t *testing.T, want, got []byte, ignored []string, asked string) {
	t.Helper()
	wantValue, gotValue := parse(t, want), parse(t, got)
	dropUncompared(wantValue, gotValue, ignored)
	assert.Equal(t, wantValue, gotValue, asked)
}

func parse(t *testing.T, text []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // a float would round long ids
	require.NoError(t, decoder.Decode(&value), "%s", text)
	return value
}

// dropUncompared removes, at every depth, the ignored fields from both values and the added ones from got.
func dropUncompared(want, got any, ignored []string) {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for _, name := range ignored {
			delete(want, name)
		}
		for name := range got {
			if _, known := want[name]; known {
				dropUncompared(want[name], got[name], ignored)
			} else {
				delete(got, name)
			}
		}
	case []any:
		got, _ := got.([]any)
		for i := range min(len(want), len(got)) {
			dropUncompared(want[i], got[i], ignored)
		}
	}
}

func TestComparisonAllowsOnlyAddedAndIgnoredFields(t *testing.T) {
	const recorded = `{"now": 1, "tickets": [{"id": 9007199254740993, "seat": 4}]}`
	for reply, same := range map[string]bool{
		`{"now": 2, "tickets": [{"id": 9007199254740993, "seat": 4, "new": 1}]}`: true,
		`{"now": 1, "tickets": [{"id": 9007199254740992, "seat": 4}]}`:           false,
		`{"now": 1, "tickets": [{"id": 9007199254740993}]}`:                      false,
		`{"now": 1, "tickets": [{"id": 9007199254740993, "seat": 4}, {}]}`:       false,
		`{"now": 1, "tickets": null}`:                                            false,
	} {
		want, got := parse(t, []byte(recorded)), parse(t, []byte(reply))
		dropUncompared(want, got, []string{"now"})
		assert.Equal(t, same, assert.ObjectsAreEqual(want, got), reply)
	}
}
