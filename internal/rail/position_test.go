package rail

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOrderAndCoveringDifferAcrossARestore(t *testing.T) {
	sold, next, restored := Position{Time: 100, LSN: 50}, Position{Time: 100, LSN: 60}, Position{Time: 200, LSN: 40}
	assert.True(t, sold.Before(next))
	assert.True(t, next.Covers(sold))
	assert.Equal(t, next, sold.Later(next))

	assert.True(t, sold.Before(restored))
	assert.False(t, restored.Covers(sold))
	assert.False(t, sold.Covers(restored))
	assert.Equal(t, Position{Time: 200, LSN: 50}, sold.Later(restored))
}

func TestTokensRoundTrip(t *testing.T) {
	early, late := Position{Time: 100, LSN: 50}, Position{Time: 200, LSN: 60}
	positions, err := ParseToken(late.Token(2)+"."+early.Token(0)+"."+early.Token(2), 3)
	require.NoError(t, err)
	assert.Equal(t, []Position{early, {}, late}, positions)

	for _, token := range []string{"", "1-2", "1-2-3-4", "0-1-1", "4-1-1", "1-x-1", "1-1-1."} {
		_, err := ParseToken(token, 3)
		assert.ErrorContains(t, err, "is not a position", token)
	}
}
