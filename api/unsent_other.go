//go:build !linux

package api

import "syscall"

// LimitUnsent does nothing here. On Linux, it keeps small what the kernel holds for a caller that does not read.
func LimitUnsent(_, _ string, _ syscall.RawConn) error { return nil }
