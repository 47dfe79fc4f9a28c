//go:build !linux

package process

import "syscall"

// Tied would make a child die with its parent, which only Linux offers.
func Tied() *syscall.SysProcAttr { return nil }
