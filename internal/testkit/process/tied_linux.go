package process

import "syscall"

// Tied makes a child die with the thread that starts it.
func Tied() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
