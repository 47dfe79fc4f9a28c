package input

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest is a short fingerprint of a description, by which two imports tell whether a thing has changed.
// Digests are stored, so the function must never change.
func Digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}
