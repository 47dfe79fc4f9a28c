package postgres_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
)

func TestClockStepsUnderAnOpenSession(t *testing.T) {
	server := pgtest.ServerWithClock(t, pgtest.Options{})
	conn, err := pgx.Connect(t.Context(), server.URL("postgres"))
	require.NoError(t, err)
	defer conn.Close(t.Context())

	for _, offset := range []time.Duration{0, time.Hour, -3 * 365 * 24 * time.Hour, 1500 * time.Millisecond, 0} {
		require.NoError(t, server.SetClockOffset(offset))
		earliest := time.Now().Add(offset - time.Millisecond)
		var now time.Time
		require.NoError(t, conn.QueryRow(t.Context(), `SELECT now()`).Scan(&now))
		assert.WithinRange(t, now, earliest, time.Now().Add(offset+time.Millisecond), "offset %s", offset)
	}
}
