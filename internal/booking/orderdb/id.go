package orderdb

import (
	"encoding/hex"
	"errors"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// ID names a row of seatgrid.orders. It says where the row and its relatives are, without a query:
//
//	byte 0       the row's source
//	bytes 1–14   random, or a hash of the idempotency key; the same in a head and its parts
//	byte 15      zero, except in a part: the head's source in the high half, the leg (from 1) in the low half
type ID [16]byte

// Source returns where the row lives.
func (id ID) Source() rail.Source { return rail.Source(id[0]) }

// In returns the id that the same request has in another source.
func (id ID) In(source rail.Source) ID {
	id[0] = byte(source)
	return id
}

// Part returns the id of a head's part for a leg, counted from 0.
func (id ID) Part(leg int, source rail.Source) ID {
	id[15] = id[0]<<4 | byte(leg+1)
	return id.In(source)
}

// IsPart reports whether the row is one leg of another.
func (id ID) IsPart() bool { return id[15] != 0 }

// Head is the inverse of Part.
func (id ID) Head() ID {
	id[0], id[15] = id[15]>>4, 0
	return id
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText writes the id as callers see it.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads what MarshalText writes.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return errors.New("an order's id has 32 hexadecimal digits")
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// UUIDValue lets pgx write the id.
func (id ID) UUIDValue() (pgtype.UUID, error) { return pgtype.UUID{Bytes: id, Valid: true}, nil }

// ScanUUID lets pgx read the id.
func (id *ID) ScanUUID(v pgtype.UUID) error {
	*id = v.Bytes
	return nil
}
