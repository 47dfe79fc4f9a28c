package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/booking/report"
)

func TestReportCSVKeepsTextFromBecomingFormulas(t *testing.T) {
	var out strings.Builder
	require.NoError(t, writeReportCSV(&out, []report.Run{{
		ServiceDate: "2031-03-04", Train: "=1+1", TripID: "\t@G,1", Status: "open", Seats: 4, Sold: 3, Revenue: 1050, Currency: "CNY",
		Legs: []report.Leg{{From: "-A", To: "B", Sold: 2, Load: 0.5}, {From: "B", To: "+C", Sold: 1, Load: 0.25}},
	}}))
	assert.Equal(t, []string{
		`2031-03-04,'=1+1,"' @G,1",open,4,1,'-A,B,2,0.5,3,0,10.50,CNY,0,0,0.00`,
		`2031-03-04,'=1+1,"' @G,1",open,4,2,B,'+C,1,0.25,,,,,,,`, "",
	}, strings.Split(out.String(), "\n")[1:])
}
