package cdc

import (
	"errors"
	"fmt"
	"hash/crc32"
)

// A record is what is stored or sent: a batch, or a chunk of a checkpoint. It consists of the
// format in one byte, the content, and a CRC-32C of both.
const format = 1

// ErrDamaged reports stored or received bytes that do not decode.
var ErrDamaged = errors.New("damaged journal data")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// appendChecksum completes a record that has its format and its content.
func appendChecksum(record []byte) []byte {
	return littleEndian.AppendUint32(record, crc32.Checksum(record, castagnoli))
}

// recordContent checks a record, and returns its content.
func recordContent(record []byte) ([]byte, error) {
	end := len(record) - crc32.Size
	if end < 1 || crc32.Checksum(record[:end], castagnoli) != littleEndian.Uint32(record[end:]) {
		return nil, ErrDamaged
	}
	if record[0] != format {
		return nil, fmt.Errorf("the journal has format %d and this seatgrid reads format %d; upgrade seatgrid", record[0], format)
	}
	return record[1:end], nil
}
