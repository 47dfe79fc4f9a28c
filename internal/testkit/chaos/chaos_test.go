package chaos

import (
	"cmp"
	"context"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func setting(t *testing.T, name string, otherwise int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(otherwise)))
	require.NoError(t, err, name)
	return n
}

func startCluster(t *testing.T, hosts, nodes int, seed uint64) (*cluster, *traffic) {
	c := newCluster(t, hosts)
	require.NoError(t, together(c.hosts[:nodes], (*host).start))
	c.awaitHealthy()
	return c, newTraffic(c, seed)
}

// finish requires a healthy cluster that equals both the history and Postgres.
func (tr *traffic) finish(stop func()) {
	tr.t.Helper()
	tr.awaitHealthy()
	audit := tr.verify()
	assert.Empty(tr.t, audit.Differences)
	assert.GreaterOrEqual(tr.t, audit.Copies, sources*grid.WarmCopies*grid.Partitions)
	stop()
	tr.askEverything()
}

// chosenFaults returns the kinds of fault that were asked for, and that this machine can cause.
func chosenFaults(t *testing.T) []fault {
	wanted, err := regexp.Compile(os.Getenv("SEATGRID_CHAOS_KINDS"))
	require.NoError(t, err, "SEATGRID_CHAOS_KINDS")
	kinds := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !wanted.MatchString(f.name) })
	if !postgres.CanStepClock() {
		kinds = slices.DeleteFunc(kinds, func(f fault) bool { return f.needs&clocks != 0 })
		t.Run("clock steps", func(t *testing.T) { t.Skip(postgres.ErrNoFaketime) })
	}
	if noSplits != nil {
		kinds = slices.DeleteFunc(kinds, func(f fault) bool { return f.needs&network != 0 })
		t.Run("splits between nodes", func(t *testing.T) { t.Skipf("they need Linux, root, iproute2 and nftables: %v", noSplits) })
	}
	require.NotEmpty(t, kinds, "SEATGRID_CHAOS_KINDS matches no fault that can run here")
	return kinds
}

func TestChaos(t *testing.T) {
	kinds := chosenFaults(t)
	total, seed := setting(t, "SEATGRID_CHAOS_FAULTS", len(kinds)), uint64(setting(t, "SEATGRID_CHAOS_SEED", 1))
	t.Logf("SEATGRID_CHAOS_FAULTS=%d SEATGRID_CHAOS_SEED=%d", total, seed)
	c, tr := startCluster(t, maxHosts, 4, seed)
	tr.modes = append(tr.modes, fresh)
	stop := tr.start()
	b := newBuyers(tr)
	stopBuying := b.start()
	struck := map[string]int{}
	defer func() {
		stopBuying()
		stop()
		tr.logCounts(struck)
		tr.logCounts(b.outcomes)
		assert.Len(t, tr.report().answers, 8, "each kind of read must have been answered")
	}()

	b.awaitPayment() // so that even the first fault meets sold seats
	random := rand.New(rand.NewPCG(seed, 2<<32))
	// Faults are dealt from shuffled decks, so every kind comes once before any comes twice.
	var deck []fault
	for done := 0; done < total; {
		r := tr.newRound(random)
		for overlap, i := min(1+random.IntN(3), total-done), 0; len(r.strikes) < overlap && (i < len(deck) || len(r.strikes) == 0); {
			if i == len(deck) {
				for _, k := range random.Perm(len(kinds)) {
					deck = append(deck, kinds[k])
				}
			}
			f, hold := deck[i], time.Duration(200+random.IntN(2000))*time.Millisecond
			if before := struck[f.name]; before < len(f.holds) {
				hold = f.holds[before]
			} else if before > 0 && random.IntN(4) == 0 {
				hold = noticed
			}
			if r.add(f, random.IntN(sources), hold) {
				deck = slices.Delete(deck, i, i+1)
				struck[f.name]++
			} else {
				i++
			}
		}
		r.play()
		done += len(r.strikes)
		// Half of the rounds strike a cluster that is still recovering.
		if random.IntN(2) == 0 {
			began := time.Now()
			c.awaitHealthy()
			t.Logf("%s healthy after %.1f s", time.Now().Format(clockTime), time.Since(began).Seconds())
		}
	}
	c.awaitHealthy()
	b.awaitPayment() // selling has resumed
	stopBuying()
	c.awaitEndOfHolds()
	assert.Empty(t, c.soldTwice())
	b.assertPaymentsStand()
	tr.finish(stop)
	assert.Len(t, struck, min(total, len(kinds)))
}

func (r *round) play() {
	var all sync.WaitGroup
	for _, s := range r.strikes {
		all.Go(func() {
			var names []string
			for _, h := range s.hosts {
				names = append(names, h.name)
			}
			began := time.Now()
			assert.NoError(r.t, s.do(s), s.name)
			r.t.Logf("%s %s %v, for %.1f s", began.Format(clockTime), s.name, names, time.Since(began).Seconds())
		})
	}
	all.Wait()
	if r.t.Failed() {
		r.t.FailNow()
	}
}

func TestCheckerCatchesADroppedTransaction(t *testing.T) {
	c, tr := startCluster(t, 1, 1, 1)
	tr.writers[1].step()
	tr.askEverything()
	require.Empty(t, tr.check().wrong)

	var dropped atomic.Int32
	c.hosts[0].links[0].Tamper(func(message []byte) [][]byte {
		if message[0] == 'I' {
			dropped.Add(1)
			return nil
		}
		return [][]byte{message}
	})
	for w := tr.writers[0]; len(w.committed) == 0; {
		w.step() // its first transaction can only sell
	}
	tr.askEverything()
	require.EqualValues(t, party, dropped.Load())

	wrong := tr.check().wrong
	require.NotEmpty(t, wrong)
	for _, err := range wrong {
		assert.ErrorIs(t, err, errNeverSo)
	}
	assert.ErrorContains(t, wrong[0], "availability")
	assert.ErrorContains(t, wrong[len(wrong)-1], "lookup")
	assert.NotEmpty(t, c.verify().Differences)
}

func TestRollingRestartAndScalingFailNoRequest(t *testing.T) {
	c, tr := startCluster(t, maxHosts, 3, 1)
	stop := tr.start()
	ctx, cancel := context.WithTimeout(t.Context(), 3*testcluster.Patience)
	defer cancel()
	// As an orchestrator does: on to the next node once this one is ready, healthy or not.
	add := func(h *host) error {
		if err := h.start(); err != nil {
			return err
		}
		return h.life.Load().AwaitReady(ctx)
	}
	for _, h := range c.hosts[:3] {
		require.NoError(t, h.terminate())
		require.NoError(t, add(h))
	}
	require.NoError(t, together(c.hosts[3:], add))
	c.awaitHealthy()
	require.NoError(t, together(c.hosts[:3], (*host).terminate))
	tr.finish(stop)
	for _, e := range tr.report().unavailable {
		t.Errorf("%s: %s", e, e.reply.Body)
	}
}
