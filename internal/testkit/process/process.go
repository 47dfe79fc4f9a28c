// Package process runs nodes as real processes, so that tests and benchmarks can signal them.
// Get the program with Build, pass it to Start, and wait with Node.AwaitReady.
package process

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/seatgrid/seatgrid/internal/demo/ports"
	"github.com/seatgrid/seatgrid/internal/pace"
)

// Spec describes one `seatgrid serve`.
type Spec struct {
	Binary string
	DB     []string
	// HTTP and Cluster are free loopback ports when empty.
	HTTP, Cluster string
	// Args are more flags, and Env is added to this process's environment.
	Args, Env []string
	// Prefix is a command that execs the node, such as nsenter or taskset.
	Prefix []string
	Log    io.Writer
}

// Node is a started process.
type Node struct {
	URL string
	// Spec has its ports filled in, so starting it again restarts the node.
	Spec Spec

	process *os.Process
	exited  chan struct{}
	exit    error // set before exited closes
}

// Start runs a node, and does not wait for it. On Linux it dies with this process.
func Start(spec Spec) (_ *Node, err error) {
	for _, address := range []*string{&spec.HTTP, &spec.Cluster} {
		if *address == "" {
			if *address, err = ports.FreeClusterAddress(); err != nil {
				return nil, err
			}
		}
	}
	words := slices.Concat(spec.Prefix, []string{spec.Binary, "serve", "--http", spec.HTTP, "--cluster", spec.Cluster}, spec.Args)
	for _, url := range spec.DB {
		words = append(words, "--db", url)
	}
	n := &Node{URL: "http://" + spec.HTTP, Spec: spec, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux ties the child to the thread that started it, so that thread must outlive it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Env = append(os.Environ(), spec.Env...)
		cmd.Stdout, cmd.Stderr = spec.Log, spec.Log
		cmd.SysProcAttr = Tied()
		err := cmd.Start()
		n.process = cmd.Process
		started <- err
		if err == nil {
			n.exit = cmd.Wait()
			close(n.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return n, nil
}

// PID returns the process's id.
func (n *Node) PID() int { return n.process.Pid }

// AwaitReady returns once the node can answer for every partition, or says why it cannot.
func (n *Node) AwaitReady(ctx context.Context) error {
	cause := ctx.Err()
	for alive := true; alive; alive = pace.Sleep(ctx, 20*time.Millisecond) {
		if n.Exited() {
			return fmt.Errorf("node %s has exited: %v", n.Spec.Cluster, n.exit) //nolint:errorlint // it may be nil
		}
		err := n.ready(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			cause = err
		}
	}
	return fmt.Errorf("node %s is not ready: %w", n.Spec.Cluster, cause)
}

func (n *Node) ready(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, n.URL+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %d: %s", response.StatusCode, strings.TrimSpace(string(body)))
	}
	return err
}

// Kill is kill -9, and returns once the process has gone. It may be called again.
func (n *Node) Kill() {
	n.signal(syscall.SIGKILL)
	<-n.exited
}

// Terminate sends SIGTERM, waits for the node to drain, and returns how it exited.
func (n *Node) Terminate() error {
	n.signal(syscall.SIGTERM)
	<-n.exited
	return n.exit
}

// Pause freezes the process with its sockets open.
func (n *Node) Pause() { n.signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (n *Node) Resume() { n.signal(syscall.SIGCONT) }

// Exited reports whether the process has ended.
func (n *Node) Exited() bool {
	select {
	case <-n.exited:
		return true
	default:
		return false
	}
}

func (n *Node) signal(s syscall.Signal) {
	_ = n.process.Signal(s) // fails only once the process has ended
}
