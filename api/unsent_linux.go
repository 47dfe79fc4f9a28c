package api

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// maxUnsent is how much of a reply the kernel takes beyond what the caller has room for. By default it
// takes megabytes for each connection, and a container is charged for them.
const maxUnsent = 64 << 10

// LimitUnsent is a net.ListenConfig's Control. It keeps small what the kernel holds for a caller that does not read.
func LimitUnsent(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent) // a sandbox may lack the option
	})
}
