// Package cursor reads binary fields off a buffer that may be cut short or damaged. It never panics
// and never allocates, and it lets a decoder check for failure once, after its last field.
package cursor

import (
	"bytes"
	"encoding/binary"
)

// Cursor is a place in a buffer. Once a read runs past the end, that read and all later ones give
// zeros, and Failed reports true. The slices that it returns share the buffer's memory.
type Cursor struct {
	rest   []byte
	failed bool
}

// New returns a cursor at the start of data.
func New(data []byte) Cursor { return Cursor{rest: data} }

// Len returns how many bytes are left.
func (c *Cursor) Len() int { return len(c.rest) }

// Failed reports whether a read ran past the end, or Fail was called.
func (c *Cursor) Failed() bool { return c.failed }

// Fail marks the buffer as malformed, and discards the rest of it.
func (c *Cursor) Fail() {
	c.rest = nil
	c.failed = true
}

var zeros [16]byte

// Fixed returns the next n bytes, for n up to 16. The result has n bytes even after a failure, so
// the caller may index it without a check.
func (c *Cursor) Fixed(n int) []byte {
	if len(c.rest) < n {
		c.Fail()
		return zeros[:n]
	}
	field := c.rest[:n]
	c.rest = c.rest[n:]
	return field
}

// Sized returns the next n bytes, where n itself came from the buffer. It returns nil on failure.
func (c *Cursor) Sized(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.Fail()
		return nil
	}
	field := c.rest[:n:n]
	c.rest = c.rest[n:]
	return field
}

// Byte returns the next byte.
func (c *Cursor) Byte() byte { return c.Fixed(1)[0] }

// Uint16 reads a big-endian integer, as Postgres sends it.
func (c *Cursor) Uint16() uint16 { return binary.BigEndian.Uint16(c.Fixed(2)) }

// Uint32 reads a big-endian integer, as Postgres sends it.
func (c *Cursor) Uint32() uint32 { return binary.BigEndian.Uint32(c.Fixed(4)) }

// Uint64 reads a big-endian integer, as Postgres sends it.
func (c *Cursor) Uint64() uint64 { return binary.BigEndian.Uint64(c.Fixed(8)) }

// Uvarint reads an integer that binary.AppendUvarint wrote.
func (c *Cursor) Uvarint() uint64 {
	value, n := binary.Uvarint(c.rest)
	if n <= 0 {
		c.Fail()
		return 0
	}
	c.rest = c.rest[n:]
	return value
}

// Text reads a string that ends in a zero byte, and returns it without that byte.
func (c *Cursor) Text() []byte {
	text, rest, found := bytes.Cut(c.rest, []byte{0})
	if !found {
		c.Fail()
		return nil
	}
	c.rest = rest
	return text
}
