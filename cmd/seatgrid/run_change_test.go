package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func TestChangingARunByCommand(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, testcluster.Options{Days: 1})
	sh := shellFor(t, c)
	trip, run := c.Run(0, 0)
	day := run.Date().String()
	c.Sell(testcluster.Sale{Run: run, From: 1, To: 2})
	document, _ := simulate.Passenger(0)

	assert.Contains(t, sh.ok("run", "cancel", trip.ID, day, "--dry-run"), "would be affected: 1")
	assert.Contains(t, sh.fails("run", "delay", trip.ID, day, "soon"), "MINUTES")
	sh.ok("run", "delay", trip.ID, day, "90,2:60", "--reason", "signal fault")
	assert.Contains(t, sh.ok("lookup", document.Number), "expected")
	assert.Contains(t, sh.ok("run", "close", trip.ID, day, "1:"+trip.Consist.Classes[0].Name+":1"), "Reseated (1)")
	sh.ok("run", "close", trip.ID, day, "none")

	log := sh.ok("run", "log", trip.ID, day)
	assert.Contains(t, log, "signal fault")
	assert.Contains(t, log, `{"closed":[]}`)
	assert.NotContains(t, log, "cancelled")
}
