package rail

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dchest/siphash"
	"golang.org/x/text/unicode/norm"
)

// Resident is the id_type of the 18-character Chinese identity card.
const Resident = "resident"

// Document is a passenger's identity document, as somebody typed it.
type Document struct {
	Type   string
	Number string
}

// DocumentHash stands for a document everywhere outside Postgres.
type DocumentHash [12]byte

func (h DocumentHash) String() string { return hex.EncodeToString(h[:]) }

// DocumentKey is the cluster's secret for hashing documents. Without a key, the few billion
// valid resident numbers could simply be tried.
type DocumentKey [16]byte

// Hash gives every spelling of a document the same hash, and a blank number the zero hash.
func (k *DocumentKey) Hash(d Document) DocumentHash {
	return k.HashBytes([]byte(d.Type), []byte(d.Number))
}

// HashBytes is Hash for a row still in its network buffer.
func (k *DocumentKey) HashBytes(idType, number []byte) DocumentHash {
	var scratch [64]byte
	text := append(appendFolded(scratch[:0], idType), 0)
	prefix := len(text)
	text = appendFolded(text, number)
	var h DocumentHash
	if len(text) == prefix {
		return h
	}
	lo, hi := siphash.Hash128(binary.LittleEndian.Uint64(k[:]), binary.LittleEndian.Uint64(k[8:]), text)
	binary.LittleEndian.PutUint64(h[:], lo)
	binary.LittleEndian.PutUint32(h[8:], uint32(hi))
	return h
}

// Normal returns the document as it is stored: no spaces, plain digits, the number in upper case.
func (d Document) Normal() Document {
	return Document{
		Type:   strings.ToLower(string(appendFolded(nil, []byte(d.Type)))),
		Number: string(appendFolded(nil, []byte(d.Number))),
	}
}

// Impossible reports whether d is a resident ID that is not 17 digits and then a digit or X.
func (d Document) Impossible() bool {
	d = d.Normal()
	if d.Type != Resident {
		return false
	}
	return len(d.Number) != 18 || strings.Trim(strings.TrimSuffix(d.Number, "X"), "0123456789") != ""
}

// Mistyped reports whether d is a resident ID whose length or check digit (GB 11643) is wrong.
func (d Document) Mistyped() bool {
	d = d.Normal()
	if d.Type != Resident {
		return false
	}
	return d.Impossible() || d.Number[17] != ResidentCheckDigit(d.Number[:17])
}

// ResidentCheckDigit computes the last character of a resident ID from its first 17 digits.
func ResidentCheckDigit(digits string) byte {
	sum := 0
	for i := range len(digits) {
		sum = (sum + int(digits[i]-'0')) * 2 % 11
	}
	return "10X98765432"[sum]
}

// appendFolded drops spaces and invisible characters, narrows full-width ones and raises the case.
func appendFolded(dst, text []byte) []byte {
	for i, c := range text {
		switch {
		case c >= utf8.RuneSelf:
			for _, r := range norm.NFKC.String(string(text[i:])) {
				if r > ' ' && !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) {
					dst = utf8.AppendRune(dst, unicode.ToUpper(r))
				}
			}
			return dst
		case c >= 'a' && c <= 'z':
			dst = append(dst, c-'a'+'A')
		case c > ' ':
			dst = append(dst, c)
		}
	}
	return dst
}
