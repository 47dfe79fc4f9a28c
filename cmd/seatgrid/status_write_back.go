package main

import (
	"cmp"
	"strconv"
	"time"

	"github.com/seatgrid/seatgrid/client"
)

// writeBackTable has a row for each followed database that gate marks are waiting for.
func writeBackTable(status client.Status) [][]string {
	table := [][]string{{"WRITE BACK TO", "PENDING", "OLDEST", "FAULT"}}
	for _, s := range status.WriteBack {
		if s.Pending > 0 {
			oldest := time.Duration(s.OldestSeconds * float64(time.Second)).Round(time.Second)
			table = append(table, []string{s.Database, strconv.Itoa(s.Pending), oldest.String(), cmp.Or(s.Fault, "-")})
		}
	}
	return table
}
