package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/procfs"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/process"
)

// cluster is `seatgrid serve` processes on a railway.
type cluster struct {
	*railway
	members []*process.Node
}

// serve starts nodes, and does not wait for them.
func (r *railway) serve(nodes int) *cluster {
	c := &cluster{railway: r}
	r.cleanup(c.kill)
	for range nodes {
		c.add()
	}
	return c
}

// add starts one more node, with some variables added to its environment.
func (c *cluster) add(environment ...string) {
	c.members = append(c.members, must(process.Start(process.Spec{
		Binary: c.binary, DB: c.urls, Log: os.Stderr, Env: environment,
		Args: []string{"--now", clockStart.Format(time.RFC3339), "--log-level", "error", "--entry-window", "1000h"},
	})))
}

func (c *cluster) kill() {
	for _, n := range c.members {
		c.killAndRetire(n)
	}
	c.members = nil
}

// killAndRetire also takes the node off the list, so that status does not wait for it to return.
func (c *cluster) killAndRetire(n *process.Node) {
	n.Kill()
	_ = state.RegistryOf(c.store).Withdraw(c.ctx, n.Spec.Cluster) // it fails if the benchmark is being interrupted
}

// bases returns the nodes' base URLs.
func (c *cluster) bases() (urls []string) {
	for _, n := range c.members {
		urls = append(urls, n.URL)
	}
	return urls
}

// await polls until a condition holds.
func (b *bench) await(every time.Duration, condition func() error) {
	began := time.Now()
	for err := condition(); err != nil; err = condition() {
		check(b.ctx.Err())
		if time.Since(began) > 5*time.Minute {
			check(err)
		}
		time.Sleep(every)
	}
}

func (c *cluster) status(base string) (status wire.Status, err error) {
	ctx, cancel := context.WithTimeout(c.ctx, 5*time.Second)
	defer cancel()
	body, err := request{path: "/v1/status", key: c.key}.send(ctx, base, http.StatusOK)
	if err == nil {
		err = json.Unmarshal(body, &status)
	}
	return status, err
}

// healthy returns nil if the nodes form one cluster that is up to date and has exactly the right
// number of copies.
func (c *cluster) healthy() error {
	for _, base := range c.bases() {
		status, err := c.status(base)
		if err != nil {
			return err
		}
		copies := 0
		for _, n := range status.Nodes {
			copies += n.Copies
		}
		if !status.Healthy || len(status.Nodes) != len(c.members) || status.Sources[0].LagSeconds > 0.6 ||
			copies != min(len(c.members), grid.WarmCopies)*grid.Partitions*len(c.urls) {
			return fmt.Errorf("%s: %d nodes, %d copies, %s", base, len(status.Nodes), copies, status.Verdict)
		}
	}
	return nil
}

// settled waits until the cluster is healthy, and returns it.
func (c *cluster) settled() *cluster {
	c.await(100*time.Millisecond, c.healthy)
	return c
}

// paused runs f with the nodes stopped, so that what f measures does not pay for them.
func (c *cluster) paused(f func()) {
	for _, n := range c.members {
		n.Pause()
	}
	defer func() {
		for _, n := range c.members {
			n.Resume()
		}
	}()
	f()
}

// usage adds up the nodes' CPU time and resident memory.
func (c *cluster) usage() (cpuSeconds, megabytes float64) {
	for _, n := range c.members {
		stat := must(must(procfs.NewProc(n.PID())).Stat())
		cpuSeconds += stat.CPUTime()
		megabytes += float64(stat.ResidentMemory()) / 1e6
	}
	return cpuSeconds, megabytes
}
