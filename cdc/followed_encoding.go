package cdc

import (
	"encoding/binary"
	"encoding/json"

	"github.com/seatgrid/seatgrid/cdc/internal/cursor"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// A followed database is stored as a size (uvarint), and then that much JSON. These changes come a
// few times a second, so their speed does not matter.

func appendFollowed(b []byte, database *rail.FollowedDatabase) []byte {
	encoded, _ := json.Marshal(database) // it holds only strings and integers, so this cannot fail
	b = binary.AppendUvarint(b, uint64(len(encoded)))
	return append(b, encoded...)
}

func readFollowed(in *cursor.Cursor, database *rail.FollowedDatabase) {
	*database = rail.FollowedDatabase{}
	if json.Unmarshal(in.Sized(in.Uvarint()), database) != nil {
		in.Fail()
	}
}
