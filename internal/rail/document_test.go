package rail

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpellingsOfADocumentHashAlike(t *testing.T) {
	key, other := DocumentKey{1}, DocumentKey{2}
	clean := Document{Resident, "11010519491231002X"}
	for _, typed := range []Document{
		{Resident, " 110105 19491231 002x\t"},
		{"Resident ", "１１０１０５１９４９１２３１００２ｘ"},
		{Resident, "110105\u300019491231\u00a0002X\u200b"},
	} {
		assert.Equal(t, key.Hash(clean), key.Hash(typed), typed)
		assert.Equal(t, clean, typed.Normal())
		assert.False(t, typed.Mistyped())
	}
	assert.NotEqual(t, key.Hash(clean), other.Hash(clean))
	assert.NotEqual(t, key.Hash(clean), key.Hash(Document{"passport", clean.Number}))
	assert.Zero(t, key.Hash(Document{Resident, "  "}))
}

func TestMistypedResidentID(t *testing.T) {
	for _, number := range []string{"110105194912310021", "11010519491231002", "1101051949A231002X"} {
		assert.True(t, Document{Resident, number}.Mistyped(), number)
	}
	assert.False(t, Document{"passport", "E1234567"}.Mistyped())
}
