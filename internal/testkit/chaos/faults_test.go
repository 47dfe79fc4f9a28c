package chaos

import (
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/internal/testkit/process"
	"github.com/seatgrid/seatgrid/internal/testkit/proxy"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const (
	// noticed is long enough for gossip to declare a silent node dead.
	noticed = 7 * time.Second
	// forgotten is long enough for copies to go stale, and for gossip to stop calling the dead.
	forgotten = 40 * time.Second
)

var (
	noticedThenForgotten = []time.Duration{noticed, forgotten}
	overSeveralSales     = []time.Duration{2 * time.Second}
)

// resource is something, besides a host, that only one of the faults in a round may use.
type resource uint8

const (
	network resource = 1 << iota
	databases
	clocks
)

// fault is one kind of trouble. It undoes itself, unless it changes the number of nodes.
type fault struct {
	name string
	// victims is how many running nodes it affects, or the constant everyone.
	victims int
	// grows is how it changes the number of nodes. One that adds a node takes an idle host.
	grows int
	needs resource
	// holds gives how long it lasts on its first occurrences. Later durations are random.
	holds []time.Duration
	do    func(*strike) error
}

const everyone = -1

// strike is one fault with its victims.
type strike struct {
	fault
	*round
	hosts  []*host
	source int
	hold   time.Duration
}

// round is a set of strikes that run at the same time.
type round struct {
	*traffic
	strikes []*strike
	needs   resource
	// free and idle are the hosts that no strike has taken, with and without a node.
	free, idle []*host
	nodes      int
}

var faults = []fault{
	{name: "kill -9", victims: 1, holds: []time.Duration{noticed}, do: func(s *strike) error { return s.restart((*host).kill, s.hold) }},
	{name: "kill -9 and restart at once", victims: 1, do: func(s *strike) error { return s.restart((*host).kill, 0) }},
	{name: "kill -9 two", victims: 2, do: func(s *strike) error { return s.restart((*host).kill, s.hold) }},
	{name: "cold start", victims: everyone, do: func(s *strike) error { return s.restart((*host).kill, 0) }},
	{name: "SIGTERM", victims: 1, do: func(s *strike) error { return s.restart((*host).terminate, 0) }},
	{name: "SIGTERM two", victims: 2, do: func(s *strike) error { return s.restart((*host).terminate, 0) }},
	{name: "SIGSTOP", victims: 1, holds: noticedThenForgotten, do: func(s *strike) error {
		s.hosts[0].freeze(s.hold)
		return nil
	}},
	{name: "join", grows: 1, do: func(s *strike) error { return s.start(s.hosts[0]) }},
	{name: "die while joining, then join", grows: 1, do: (*strike).crashWhileJoining},
	{name: "leave", victims: 1, grows: -1, do: func(s *strike) error { return s.hosts[0].terminate() }},
	{name: "die for good", victims: 1, grows: -1, do: func(s *strike) error { return s.hosts[0].kill() }},
	{name: "split one from the rest", victims: 1, needs: network, holds: []time.Duration{noticed}, do: (*strike).splitOff},
	{name: "split two from the rest", victims: 2, needs: network, holds: noticedThenForgotten, do: (*strike).splitOff},
	{name: "split one from another", victims: 2, needs: network, do: func(s *strike) error { return s.split(s.hosts[:1], s.hosts[1:]) }},
	{name: "cut from Postgres", victims: 1, do: func(s *strike) error { return s.unlink((*proxy.Proxy).Cut) }},
	{name: "freeze the link to Postgres", victims: 1, holds: noticedThenForgotten, do: func(s *strike) error { return s.unlink((*proxy.Proxy).Freeze) }},
	{name: "restart Postgres", needs: databases, do: func(s *strike) error { return s.servers[s.source].Restart() }},
	{name: "crash Postgres", needs: databases, do: func(s *strike) error {
		s.servers[s.source].Crash()
		time.Sleep(s.hold)
		return s.servers[s.source].Resume()
	}},
	{name: "step Postgres's clock ahead", needs: databases | clocks, holds: overSeveralSales, do: func(s *strike) error { return s.stepClock(time.Hour) }},
	{name: "step Postgres's clock back", needs: databases | clocks, holds: overSeveralSales, do: func(s *strike) error { return s.stepClock(-time.Hour) }},
	{name: "promote a standby that is behind", needs: databases, holds: overSeveralSales, do: (*strike).failOver},
	{name: "import under new trip ids", needs: databases, holds: overSeveralSales, do: (*strike).reimport},
}

func (s *strike) restart(stop func(*host) error, down time.Duration) error {
	if err := together(s.hosts, stop); err != nil {
		return err
	}
	time.Sleep(down)
	return together(s.hosts, s.start)
}

// start tries again, as a supervisor would, only where Postgres may have been down.
func (r *round) start(h *host) error {
	for began := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		if err := h.start(); !errors.Is(err, errStartFailed) || r.needs&databases == 0 || time.Since(began) > testcluster.Patience {
			return err
		}
	}
}

// crashWhileJoining kills a node a moment after it opens Olric's port, and starts it again.
func (s *strike) crashWhileJoining() error {
	h := s.hosts[0]
	n, err := process.Start(h.spec)
	if err != nil {
		return err
	}
	h.spec = n.Spec
	for !n.Exited() {
		if olric, err := net.DialTimeout("tcp", h.spec.Cluster, time.Second); err == nil {
			olric.Close()
			break
		}
		time.Sleep(2 * time.Millisecond)
	}
	time.Sleep(s.hold / 50)
	n.Kill()
	return s.start(h)
}

func (s *strike) splitOff() error {
	return s.split(s.hosts, slices.DeleteFunc(slices.Clone(s.cluster.hosts), func(h *host) bool { return slices.Contains(s.hosts, h) }))
}

func (s *strike) split(these, those []*host) error {
	ignore := func(deaf, ignored []*host) error {
		var ips []string
		for _, h := range ignored {
			ips = append(ips, h.network.ip)
		}
		return together(deaf, func(h *host) error { return h.network.ignore(ips) })
	}
	err := errors.Join(ignore(these, those), ignore(those, these))
	time.Sleep(s.hold)
	return errors.Join(err, together(slices.Concat(these, those), func(h *host) error { return h.network.heal() }))
}

func (s *strike) unlink(how func(*proxy.Proxy)) error {
	breakLinks(s.hosts[0].links[s.source:], how, s.hold) // both sources, or the second alone
	return nil
}

func breakLinks(links []*proxy.Proxy, how func(*proxy.Proxy), hold time.Duration) {
	for _, link := range links {
		how(link)
	}
	time.Sleep(hold)
	for _, link := range links {
		link.Heal()
	}
}

func (tr *traffic) newRound(random *rand.Rand) *round {
	r := &round{traffic: tr}
	for _, i := range random.Perm(len(tr.hosts)) {
		if h := tr.hosts[i]; h.life.Load() != nil {
			r.free = append(r.free, h)
		} else {
			r.idle = append(r.idle, h)
		}
	}
	r.nodes = len(r.free)
	return r
}

// add reports whether the round has room for a fault. Two nodes always stay.
func (r *round) add(f fault, source int, hold time.Duration) bool {
	victims, from := f.victims, &r.free
	switch {
	case f.grows > 0:
		victims, from = f.grows, &r.idle
	case victims == everyone:
		victims = len(r.running())
	}
	if victims > len(*from) || r.needs&f.needs != 0 || r.nodes+f.grows < 2 {
		return false
	}
	r.strikes = append(r.strikes, &strike{fault: f, round: r, hosts: (*from)[:victims], source: source, hold: hold})
	*from, r.needs, r.nodes = (*from)[victims:], r.needs|f.needs, r.nodes+f.grows
	return true
}
