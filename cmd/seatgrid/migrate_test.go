package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
)

func TestAFirstMigrateRefusesUnlimitedWAL(t *testing.T) {
	t.Parallel()
	server := pgtest.Server(t, pgtest.Options{Settings: map[string]string{"max_slot_wal_keep_size": "-1"}})
	sh := shell{t, []string{"SEATGRID_DB=" + server.URL("postgres")}}
	refusal := sh.fails("migrate")
	assert.Contains(t, refusal, "ALTER SYSTEM SET max_slot_wal_keep_size")
	assert.Contains(t, refusal, "--allow-unlimited-wal")
	assert.Contains(t, sh.fails("keys", "list"), "is not set up")
	sh.ok("migrate", "--allow-unlimited-wal")
	sh.ok("migrate")
	assert.Contains(t, sh.fails("nodes", "retire", "127.0.0.1:1"), "no node has")
}
