// Package ports finds unused loopback ports for the nodes of the demo, the benchmarks and the tests.
package ports

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

// clusterPorts is how many ports a node may use, from the one in its cluster address.
const clusterPorts = 5

// nextBlock starts at random and then counts, so one process never offers a block twice in a row.
var nextBlock = func() (next *atomic.Uint32) {
	next = new(atomic.Uint32)
	next.Store(rand.Uint32N(1 << 20))
	return next
}()

// FreeClusterAddress finds unused loopback ports for a node of the demo or a test. They lie below
// the range that the kernel gives to outgoing connections.
func FreeClusterAddress() (string, error) {
	const first, blocks = 12000, 4000
	for range 200 {
		if port := first + int(nextBlock.Add(1)%blocks)*clusterPorts; portsFree(port) {
			return fmt.Sprintf("127.0.0.1:%d", port), nil
		}
	}
	return "", errors.New("no free ports on 127.0.0.1")
}

func portsFree(first int) bool {
	for port := first; port < first+clusterPorts; port++ {
		address := fmt.Sprintf("127.0.0.1:%d", port)
		for _, open := range []func() (io.Closer, error){
			func() (io.Closer, error) { return net.Listen("tcp", address) },
			func() (io.Closer, error) { return net.ListenPacket("udp", address) },
		} {
			socket, err := open()
			if err != nil {
				return false
			}
			socket.Close()
		}
	}
	return true
}
