package grid

import (
	"bytes"
	"context"
	"net"

	"github.com/seatgrid/seatgrid/grid/rpc"
)

// dialMember connects Olric to another member. It fails at once for a silent one, which would
// otherwise hold up every new routing table.
func (g *Grid) dialMember(ctx context.Context, _, address string) (net.Conn, error) {
	if g.isSilent(Address(address)) {
		return nil, rpc.ErrNotConnected
	}
	socket, err := g.credentials.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return &memberLink{Conn: socket}, nil
}

// Olric speaks the Redis protocol. A command opens with the number of its words, such as "*2\r\n", and
// then gives each word with its length. TestOlricStillAsksForPartitionLengths holds these to Olric.
const (
	wordCountBytes = 4
	lengthCommand  = "$26\r\ninternal.node.lengthofpart\r\n"
	lengthIsZero   = ":0\r\n"
)

// memberLink is a connection to another Olric member that answers one command itself, without sending it.
//
// For each routing table, the coordinator asks every owner of every partition in turn how many keys
// it has, and keeps a former owner listed until that is zero. That takes over 500 round trips, during
// which no node can join. Olric never has keys of ours to move, so the link replies zero at once.
type memberLink struct {
	net.Conn
	reply bytes.Reader // what is left to read of the link's own reply
}

func (l *memberLink) Write(command []byte) (int, error) {
	if len(command) > wordCountBytes && bytes.HasPrefix(command[wordCountBytes:], []byte(lengthCommand)) {
		l.reply.Reset([]byte(lengthIsZero))
		return len(command), nil
	}
	return l.Conn.Write(command)
}

func (l *memberLink) Read(b []byte) (int, error) {
	if l.reply.Len() > 0 {
		return l.reply.Read(b)
	}
	return l.Conn.Read(b)
}
