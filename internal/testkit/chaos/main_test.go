package chaos

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/seatgrid/seatgrid/internal/testkit/process"
)

// isolatedBinary is set for the copy of the test that runs in a namespace, where nothing can be downloaded.
const isolatedBinary = "SEATGRID_CHAOS_ISOLATED_BINARY"

var (
	binary string
	// noSplits says why nodes cannot be split from each other, or is nil.
	noSplits error
)

func TestMain(m *testing.M) {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// run builds the seatgrid command, and then runs the tests in a network namespace of their own
// if the machine allows it. It does so by starting this test program again under unshare.
func run(m *testing.M) (code int, err error) {
	binary = os.Getenv(isolatedBinary)
	if binary != "" {
		if err := buildBridge(); err != nil {
			return 0, err
		}
		return m.Run(), nil
	}
	dir, err := os.MkdirTemp("", "seatgrid-chaos-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	if binary, err = process.Build(context.Background(), dir); err != nil {
		return 0, err
	}
	noSplits = canIsolate()
	if noSplits != nil {
		return m.Run(), nil
	}
	runtime.LockOSThread()
	isolated := exec.Command("unshare", append([]string{"--net"}, os.Args...)...)
	isolated.Env = append(os.Environ(), isolatedBinary+"="+binary)
	isolated.Stdout, isolated.Stderr, isolated.SysProcAttr = os.Stdout, os.Stderr, process.Tied()
	return 0, isolated.Run()
}
