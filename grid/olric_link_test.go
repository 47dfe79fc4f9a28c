package grid_test

import (
	"context"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/olric-data/olric/config"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// commandLog collects what is written to some connections.
type commandLog struct {
	mu       sync.Mutex
	commands []string
}

func (l *commandLog) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.commands)
}

type loggedConn struct {
	net.Conn
	log *commandLog
}

func (c loggedConn) Write(b []byte) (int, error) {
	c.log.mu.Lock()
	c.log.commands = append(c.log.commands, string(b))
	c.log.mu.Unlock()
	return c.Conn.Write(b)
}

// The link recognises one of Olric's private commands by its bytes. If a new Olric renames the
// command, sends it in another form or expects another reply, this test fails.
func TestOlricStillAsksForPartitionLengths(t *testing.T) {
	t.Parallel()
	var written, sent commandLog // what Olric gives the link, and what the link passes on
	client := plainOlric(t, func(c *config.Config) {
		c.Client.Dialer = func(ctx context.Context, network, address string) (net.Conn, error) {
			socket, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return loggedConn{grid.NewMemberLink(loggedConn{socket, &sent}), &written}, nil
		}
	})

	var member string
	testcluster.Await(t, func(t *assert.CollectT) {
		table, err := client.RoutingTable(context.Background())
		require.NoError(t, err)
		primaries := map[string]bool{}
		for _, route := range table {
			require.Len(t, route.PrimaryOwners, 1, "Olric understood the reply, and dropped the former owner")
			member = route.PrimaryOwners[0]
			primaries[member] = true
		}
		require.Len(t, primaries, 2)
	})

	commands, passedOn := written.all(), sent.all()
	assert.Less(t, len(passedOn), grid.Partitions, "no command is sent for each partition")
	for _, command := range passedOn {
		assert.NotContains(t, strings.ToLower(command), "lengthofpart")
	}
	const aboutLastPartition = "*2\r\n$26\r\ninternal.node.lengthofpart\r\n$3\r\n250\r\n"
	require.Contains(t, commands, aboutLastPartition)

	// The link's reply is, byte for byte, that of a real member whose partition is empty.
	socket, err := net.Dial("tcp", member)
	require.NoError(t, err)
	defer socket.Close()
	require.NoError(t, socket.SetDeadline(time.Now().Add(testcluster.Patience)))
	for _, conn := range []net.Conn{socket, grid.NewMemberLink(nil)} {
		_, err := io.WriteString(conn, aboutLastPartition)
		require.NoError(t, err)
		reply := make([]byte, 4)
		_, err = io.ReadFull(conn, reply)
		require.NoError(t, err)
		assert.Equal(t, ":0\r\n", string(reply))
	}
}
