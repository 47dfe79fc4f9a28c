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
	if g.silent(Address(address)) {
		return nil, rpc.ErrNotConnected
	}
	socket, err := g.credentials.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return &memberLink{Conn: socket}, nil
}

// lengthCommand follows the four bytes that count a command's words.
var lengthCommand = []byte("$26\r\ninternal.node.lengthofpart\r\n")

// memberLink answers one of Olric's questions without sending it. For each routing table, the
// coordinator asks every owner of every partition in turn whether it still has keys to move: over
// 500 round trips, during which no node can join. Olric never moves our copies, so the answer is none.
type memberLink struct {
	net.Conn
	reply bytes.Reader
}

func (l *memberLink) Write(command []byte) (int, error) {
	if len(command) > 4 && bytes.HasPrefix(command[4:], lengthCommand) {
		l.reply.Reset([]byte(":0\r\n"))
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
