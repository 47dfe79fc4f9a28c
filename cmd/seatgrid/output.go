package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// format is the --json flag.
type format struct {
	JSON bool `name:"json" help:"Print JSON."`
}

func printJSON[T any](value T) error {
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(value)
}

// printable replaces control characters, so that text from a feed cannot send commands to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

// oneLine is printable for the cell of a table.
func oneLine(text string) string { return strings.ReplaceAll(printable(text), "\n", " ") }

// printTable lines columns up by their width on screen, where a Chinese character takes two.
func printTable(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine(row[i])
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], runewidth.StringWidth(row[i]))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		var line string
		for i, cell := range row {
			line += runewidth.FillRight(cell, widths[i]+2)
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	fmt.Print(out.String())
}

// progress draws a bar on a terminal, and elsewhere prints a line for each quarter.
type progress struct {
	label string
	bar   *progressbar.ProgressBar
	// quarters is how many quarters have been printed.
	quarters int64
}

func (p *progress) set(done, total int64) {
	switch {
	case total <= 0: // the size is not known yet
	case term.IsTerminal(int(os.Stderr.Fd())):
		if p.bar == nil {
			p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.label),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		_ = p.bar.Set64(min(done, p.bar.GetMax64()))
	case 4*done/total > p.quarters:
		p.quarters = 4 * done / total
		fmt.Fprintf(os.Stderr, "%s %d%%\n", p.label, 100*done/total)
	}
}

// setSteps is set in the form that the Go client calls.
func (p *progress) setSteps(done, total int) { p.set(int64(done), int64(total)) }

func (p *progress) close() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
