package grid

import (
	"fmt"
	"math"
	"net"
	"net/netip"

	"github.com/seatgrid/seatgrid/grid/rpc"
)

// Address is a node's cluster address, host:port, and also its name in Olric.
type Address = rpc.Address

// A node's other ports, as offsets from the one in its address, which is Olric's.
const (
	gossipPort = 1
	callPort   = 2
)

// ResolveAddress turns host:port into the address that other nodes will call.
func ResolveAddress(text string) (Address, error) {
	tcp, err := net.ResolveTCPAddr("tcp", text)
	if err != nil {
		return "", fmt.Errorf("cluster address: %w", err)
	}
	host, port := tcp.AddrPort().Addr().Unmap(), tcp.AddrPort().Port()
	if !host.IsValid() || host.IsUnspecified() || port == 0 || port > math.MaxUint16-callPort {
		return "", fmt.Errorf("cluster address %q: give a host and port that the other nodes can call, such as 127.0.0.1:7400", text)
	}
	return Address(netip.AddrPortFrom(host, port).String()), nil
}

// portOf returns the host:port of one of a node's other ports.
func portOf(node Address, offset uint16) string {
	at, err := netip.ParseAddrPort(string(node))
	if err != nil {
		return string(node) // dialling it gives the error
	}
	return netip.AddrPortFrom(at.Addr(), at.Port()+offset).String()
}

func portTaken(err error) error {
	return fmt.Errorf("%w; give each node its own cluster address, with ports at least five apart", err)
}
