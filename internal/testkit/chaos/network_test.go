package chaos

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// subnet exists only inside the test's namespaces. The test itself is at the bridge.
const (
	subnet = "10.77.0."
	bridge = subnet + "1"
)

func shell(script string, prefix ...string) error {
	words := append(prefix[:len(prefix):len(prefix)], "sh", "-ec", script)
	if output, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", script, err, output)
	}
	return nil
}

func canIsolate() error {
	return shell("nsenter --version; ip link add hub type bridge; ip link add port type veth; nft add table ip t", "unshare", "--net")
}

func buildBridge() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 {
			return errors.New("this is not a new network namespace; unset " + isolatedBinary)
		}
	}
	// A bridge with no address of its own changes it as ports come and go.
	return shell("ip link set lo up; ip link add hub address 02:00:00:00:00:01 type bridge; ip addr add " + bridge + "/24 dev hub; ip link set hub up")
}

// namespace is one host's network, plugged into the bridge.
type namespace struct {
	ip string
	// enter is the prefix of a command that runs inside.
	enter []string
}

var namespaces atomic.Int32

func newNamespace(t *testing.T) *namespace {
	// The namespace lasts while cat does, which ends with our side of its pipe.
	holder := exec.Command("unshare", "--net", "sh", "-c", "echo; exec cat")
	lifeline, err := holder.StdinPipe()
	require.NoError(t, err)
	said, err := holder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, holder.Start())
	t.Cleanup(func() { require.NoError(t, errors.Join(lifeline.Close(), holder.Wait())) })
	_, err = said.Read(make([]byte, 1))
	require.NoError(t, err)

	number, pid := 2+namespaces.Add(1)%250, strconv.Itoa(holder.Process.Pid)
	n := &namespace{ip: fmt.Sprint(subnet, number), enter: []string{"nsenter", "--net", "--target", pid}}
	require.NoError(t, shell(fmt.Sprintf("ip link add port%d type veth peer name eth0 netns %s; ip link set port%[1]d master hub up", number, pid)))
	require.NoError(t, shell(`ip link set lo up; ip addr add `+n.ip+`/24 dev eth0; ip link set eth0 up
		nft 'add table ip split; add chain ip split input { type filter hook input priority 0; }'`, n.enter...))
	return n
}

// ignore drops, in silence, every packet from the given addresses.
func (n *namespace) ignore(ips []string) error {
	return shell("nft 'add rule ip split input ip saddr { "+strings.Join(ips, ", ")+" } drop'", n.enter...)
}

func (n *namespace) heal() error { return shell("nft flush chain ip split input", n.enter...) }
