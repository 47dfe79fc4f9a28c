package preflight

import (
	"fmt"
	"slices"
)

// Report is what Check found in one database.
type Report struct {
	Database string `json:"database"`
	// Faults must be mended before following can start.
	Faults   []string `json:"faults"`
	Warnings []string `json:"warnings"`
	// SQL is what the database's owner must run to mend the faults, in order.
	SQL []string `json:"sql"`
	// AdvisedSQL mends the warnings.
	AdvisedSQL []string `json:"advised_sql"`

	Rows Rows `json:"rows"`
	// Problems has the first causes for which rows cannot be placed, the commonest first.
	Problems []Problem `json:"problems"`
}

// Rows counts the rows that were read, by what would become of them.
type Rows struct {
	Read int `json:"read"`
	// Partial is set if a query has more rows than were read.
	Partial  bool `json:"partial"`
	Placed   int  `json:"placed"`
	Problems int  `json:"problems"`
	Waiting  int  `json:"waiting"`
	Over     int  `json:"over"`
	Void     int  `json:"void"`
}

// Problem is the rows that cannot be placed for one cause.
type Problem struct {
	Cause string `json:"cause"`
	Rows  int    `json:"rows"`
	// Examples names the first few, each as "ticket 17 of app.item_3".
	Examples []string `json:"examples"`
}

func newReport(database string) Report {
	return Report{Database: database, Faults: []string{}, Warnings: []string{}, SQL: []string{}, AdvisedSQL: []string{}, Problems: []Problem{}}
}

func (r *Report) fault(format string, args ...any) {
	r.Faults = appendNew(r.Faults, fmt.Sprintf(format, args...))
}

func (r *Report) warn(format string, args ...any) {
	r.Warnings = appendNew(r.Warnings, fmt.Sprintf(format, args...))
}

func (r *Report) require(format string, args ...any) {
	r.SQL = appendNew(r.SQL, fmt.Sprintf(format, args...))
}

func (r *Report) advise(format string, args ...any) {
	r.AdvisedSQL = appendNew(r.AdvisedSQL, fmt.Sprintf(format, args...))
}

// appendNew leaves out a repeat, such as the shards of one entry give.
func appendNew(list []string, text string) []string {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}
