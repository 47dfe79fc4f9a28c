package cdc

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
)

func TestParseMoment(t *testing.T) {
	at := At(time.Date(2027, 1, 10, 2, 3, 0, 0, time.UTC).UnixMicro())
	for _, text := range []string{"2027-01-10T10:03:00+08:00", " 2027-01-10 02:03:00z\n", Stamp(at)} {
		positions, err := ParseMoment(text, 2)
		require.NoError(t, err, text)
		assert.Equal(t, []rail.Position{at, at}, positions, text)
	}

	exact := rail.Position{Time: at.Time, LSN: 42}
	positions, err := ParseMoment(exact.Token(1), 2)
	require.NoError(t, err)
	assert.Equal(t, []rail.Position{at, exact}, positions)

	for _, text := range []string{"", "yesterday", "2027-01-10T10:03:00", "2027-01-10", "1-2", exact.Token(2)} {
		_, err := ParseMoment(text, 2)
		assert.ErrorContains(t, err, "neither a position nor an RFC 3339 time", text)
	}
}
