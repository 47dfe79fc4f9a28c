package main

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// series is one figure from each round.
type series []float64

func (s series) quantile(q float64) float64 {
	return slices.Sorted(slices.Values(s))[min(int(q*float64(len(s))), len(s)-1)]
}

// figure prints a number with at least three significant digits, if it is 1 or more.
func figure(x float64) string {
	switch {
	case x >= 100:
		return strconv.FormatFloat(x, 'f', 0, 64)
	case x >= 10:
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'f', 2, 64)
}

func (s series) String() string {
	if len(s) == 1 {
		return figure(s[0])
	}
	return fmt.Sprintf("%s (%s–%s)", figure(s.quantile(0.5)), figure(slices.Min(s)), figure(slices.Max(s)))
}

// over divides round by round, because the machine's speed drifts between rounds.
func (s series) over(other series) (ratios series) {
	for i := range s {
		ratios = append(ratios, s[i]/other[i])
	}
	return ratios
}

// contender is something to measure once a round.
type contender struct {
	name    string
	measure func() float64
}

// alternate measures the contenders in turn, and prints each with the first one's ratio to it.
func alternate(title string, rounds int, contenders ...contender) []series {
	results := make([]series, len(contenders))
	for range rounds {
		for i, c := range contenders {
			results[i] = append(results[i], c.measure())
		}
	}
	fmt.Printf("\n%s\n", title)
	for i, c := range contenders {
		fmt.Printf("  %-34s %-28s", c.name, results[i])
		if i > 0 {
			fmt.Printf(" %s ÷ this: %s", contenders[0].name, results[0].over(results[i]))
		}
		fmt.Println()
	}
	return results
}

func report(name string, values ...float64) { fmt.Printf("  %-58s %s\n", name, series(values)) }

func seconds(f func()) float64 {
	began := time.Now()
	f()
	return time.Since(began).Seconds()
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
