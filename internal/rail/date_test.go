package rail

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseDate(t *testing.T) {
	for _, text := range []string{"2027-01-10", "20270110", "2027/1/10", " 2027.01.10 ", "2027年1月10日", "２０２７－０１－１０", "2027-01-10 00:00:00"} {
		day, err := ParseDate(text)
		require.NoError(t, err, text)
		assert.Equal(t, "2027-01-10", day.String(), text)
	}
	for text, want := range map[string]string{"10/01/2027": "day or its month first", "2027-02-30": "has no day", "2027110": "not a date", "": "not a date"} {
		_, err := ParseDate(text)
		assert.ErrorContains(t, err, want)
	}
}
