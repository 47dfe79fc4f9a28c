package grid

import (
	"crypto/tls"
	"net"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/rail"
)

var ErrTransfer = errTransfer

// Text is a table of one entry, written as key=value.
type Text []byte

func (t *Text) Len() int { return min(len(*t), 1) }

func (t *Text) Get(hash Hash) (key string, value []byte, ok bool) {
	key, text, ok := strings.Cut(string(*t), "=")
	return key, []byte(text), ok && HashKey([]byte(key)) == hash
}

func (t *Text) AppendBinary(b []byte) ([]byte, error) { return append(b, *t...), nil }

func (t *Text) UnmarshalBinary(b []byte) error {
	*t = slices.Clone(b)
	return nil
}

// EmptyCopy returns a copy that is present and has no entries.
func EmptyCopy() Copy { return Copy{Entries: [Kinds]Entries{new(Text), new(Text)}} }

// TextCopy returns a copy with one entry.
func TextCopy(key, value string) Copy {
	c := EmptyCopy()
	*c.Entries[0].(*Text), c.Position = Text(key+"="+value), rail.Position{Time: 7, LSN: 9}
	return c
}

// AnswerText answers each item with its entry's value.
func AnswerText(r *Read, copies *Copies, which []int32) {
	for _, i := range which {
		_, value, _ := copies[r.Items[i].Partition()].Entries[r.Kind].Get(r.Items[i].Hash)
		r.Out = append(r.Out, value...)
		r.Answer(i, len(r.Out)-len(value))
	}
}

// NewMemberLink wraps a connection as those that Olric dials are wrapped.
func NewMemberLink(conn net.Conn) net.Conn { return &memberLink{Conn: conn} }

// TLS returns the configuration with which the node calls others.
func (g *Grid) TLS() *tls.Config { return g.credentials.TLSConfig() }

// TrustAnyServer leaves it to the other end to refuse a call. The grid must be idle.
func (g *Grid) TrustAnyServer() { g.TLS().VerifyConnection = nil }

// SpeakVersion makes the node pass for another release. Call it before Join.
func (g *Grid) SpeakVersion(version int) { g.version = version }
