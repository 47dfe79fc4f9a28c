package main

import (
	"fmt"
	"strings"

	"github.com/seatgrid/seatgrid/cdc/follow/preflight"
)

// describeReports writes what a check found in each database.
func describeReports(reports []preflight.Report) string {
	var out strings.Builder
	for _, report := range reports {
		fmt.Fprintf(&out, "Database %s\n", report.Database)
		if report.Rows.Read > 0 || len(report.Faults) == 0 {
			fmt.Fprintf(&out, "  %s\n", describeRows(report.Rows))
		}
		var problems []string
		for _, problem := range report.Problems {
			problems = append(problems, fmt.Sprintf("%d: %s (%s)", problem.Rows, problem.Cause, strings.Join(problem.Examples, ", ")))
		}
		writeSection(&out, "Rows that cannot be placed, by cause:", problems)
		writeSection(&out, "Faults:", report.Faults)
		writeSection(&out, "Warnings:", report.Warnings)
		writeSection(&out, "The database's owner must run:", report.SQL)
		writeSection(&out, "The database's owner should run:", report.AdvisedSQL)
		out.WriteString("\n")
	}
	return out.String()
}

func describeRows(rows preflight.Rows) string {
	text := fmt.Sprintf("Of %d rows, %d would be placed and %d cannot be.", rows.Read, rows.Placed, rows.Problems)
	if others := rows.Waiting + rows.Over + rows.Void; others > 0 {
		text += fmt.Sprintf(" %d wait for their day to open, %d are over, and %d take no seat.", rows.Waiting, rows.Over, rows.Void)
	}
	if rows.Partial {
		text += " There are more; --rows 0 reads them all."
	}
	return text
}

func writeSection(out *strings.Builder, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(out, "  %s\n", title)
	}
	for _, line := range lines {
		fmt.Fprintf(out, "    %s\n", oneLine(line))
	}
}
