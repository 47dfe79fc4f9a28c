package grid

import (
	"encoding/binary"
	"errors"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// This file encodes the fields that several messages share. rpc/protocol.go gives the layouts.

var (
	le           = binary.LittleEndian
	errMalformed = errors.New("malformed message")
)

const (
	positionBytes = 20
	editionBytes  = 8
)

func appendPosition(b []byte, p rail.Position) []byte {
	b = le.AppendUint64(b, uint64(p.Time))
	b = le.AppendUint64(b, p.LSN)
	return le.AppendUint32(b, p.Part)
}

func decodePosition(b []byte) rail.Position {
	return rail.Position{Time: int64(le.Uint64(b)), LSN: le.Uint64(b[8:]), Part: le.Uint32(b[16:])}
}

func appendEdition(b []byte, e rail.Edition) []byte {
	b = le.AppendUint32(b, uint32(e.Version))
	return le.AppendUint32(b, uint32(e.LastDay))
}

func decodeEdition(b []byte) rail.Edition {
	return rail.Edition{Version: rail.Version(le.Uint32(b)), LastDay: rail.Date(le.Uint32(b[4:]))}
}

// cutSized splits off a field that follows its 32-bit length.
func cutSized(b []byte) (field, rest []byte, ok bool) {
	if len(b) < 4 || uint64(le.Uint32(b)) > uint64(len(b)-4) {
		return nil, nil, false
	}
	end := 4 + int(le.Uint32(b))
	return b[4:end], b[end:], true
}
