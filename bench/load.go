package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/seatgrid/seatgrid/internal/testkit/workload"
)

const connections = 64

// request is a GET, or a POST if it has a body.
type request struct {
	path, key, idempotencyKey string
	body                      []byte
}

func availability(queries []workload.Query) (requests []request) {
	for _, q := range queries {
		requests = append(requests, request{path: q.Path()})
	}
	return requests
}

func (r request) build(ctx context.Context, base string) *http.Request {
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	built := must(http.NewRequestWithContext(ctx, method, base+r.path, bytes.NewReader(r.body)))
	built.Header.Set("User-Agent", "")
	if r.key != "" {
		built.Header.Set("Authorization", "Bearer "+r.key)
	}
	if r.idempotencyKey != "" {
		built.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	return built
}

// wire returns the request as HTTP/1.1 bytes.
func (r request) wire() []byte {
	var text bytes.Buffer
	check(r.build(context.Background(), "http://bench").Write(&text))
	return text.Bytes()
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections, DisableCompression: true}}

func (r request) send(ctx context.Context, base string, status int) ([]byte, error) {
	response, err := client.Do(r.build(ctx, base))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != status {
		err = fmt.Errorf("%s: status %d: %.300s", r.path, response.StatusCode, body)
	}
	return body, err
}

// meanSize sends some of the requests, and returns the mean size of their answers.
func (b *bench) meanSize(base string, requests []request, status int) int {
	total := 0
	some := requests[:min(len(requests), 5000)]
	for _, r := range some {
		total += len(must(r.send(b.ctx, base, status)))
	}
	return total / len(some)
}

// wrkScript sends the requests of a file in turn, each led by its length, from a random start.
const wrkScript = `
local requests, at = {}, 0
function init(args)
  local file = assert(io.open(args[1], "rb"))
  for size in file:lines() do requests[#requests + 1] = file:read(tonumber(size)) end
  at = tonumber(args[2]) % #requests
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function done(s)
  local e = s.errors
  io.write(string.format("result %d %d %d %d\n", s.requests, s.duration, e.status, e.connect + e.read + e.write + e.timeout))
end`

// load is requests in a file that wrk can send.
type load struct {
	*bench
	script, file string
	connections  int
	// refusals says that the right answer is a 4xx.
	refusals bool
}

func (b *bench) load(requests []request) *load {
	file := must(os.CreateTemp(b.dir, "requests"))
	defer file.Close()
	out := bufio.NewWriter(file)
	for _, r := range requests {
		text := r.wire()
		fmt.Fprintf(out, "%d\n%s", len(text), text)
	}
	check(out.Flush())
	l := &load{bench: b, script: filepath.Join(b.dir, "wrk.lua"), file: file.Name(), connections: connections}
	check(os.WriteFile(l.script, []byte(wrkScript), 0o600))
	return l
}

// rate saturates the servers for one round, sharing the connections out, and returns requests a
// second. Any wrong status or lost request fails the benchmark.
func (l *load) rate(bases ...string) (total float64) {
	rates := make([]float64, len(bases))
	start := l.random.IntN(1 << 30)
	together(len(bases), func(i int) {
		output, err := exec.CommandContext(l.ctx, "wrk", "-t1", fmt.Sprint("-c", max(l.connections/len(bases), 1)),
			fmt.Sprintf("-d%.0fs", max(l.Round.Seconds(), 1)), "--timeout", "20s", "-s", l.script, bases[i], "--", l.file, fmt.Sprint(start+i*7919*31)).CombinedOutput()
		if err != nil {
			check(fmt.Errorf("wrk, which this benchmark needs: %w %s", err, output))
		}
		var requests, micros, refused, lost int
		_, result, _ := strings.Cut(string(output), "result ")
		must(fmt.Sscan(result, &requests, &micros, &refused, &lost))
		if l.refusals {
			refused = requests - refused
		}
		if refused+lost > 0 {
			check(fmt.Errorf("%s: of %d requests, %d had the wrong status and %d were lost", bases[i], requests, refused, lost))
		}
		rates[i] = float64(requests) / float64(micros) * 1e6
	})
	for _, rate := range rates {
		total += rate
	}
	return total
}

// openLoop sends requests on a fixed schedule for one round, whether or not the server keeps up,
// and returns each one's milliseconds from when it was due.
func (b *bench) openLoop(base string, wires [][]byte, rate float64) series {
	latencies := make(series, int(rate*b.Round.Seconds()))
	type job struct {
		n   int
		due time.Time
	}
	jobs := make(chan job, len(latencies))
	first := b.random.IntN(len(wires))
	var connecting sync.WaitGroup
	connecting.Add(connections)
	together(connections+1, func(worker int) {
		if worker == connections {
			defer close(jobs)
			connecting.Wait()
			for n, began := 0, time.Now(); n < len(latencies); time.Sleep(200 * time.Microsecond) {
				for ; n < len(latencies); n++ {
					due := began.Add(time.Duration(float64(n) / rate * float64(time.Second)))
					if time.Until(due) > 0 {
						break
					}
					jobs <- job{n, due}
				}
			}
			return
		}
		conn, err := net.Dial("tcp", strings.TrimPrefix(base, "http://"))
		connecting.Done()
		check(err)
		defer conn.Close()
		in := bufio.NewReaderSize(conn, 64<<10)
		for j := range jobs {
			must(conn.Write(wires[(first+j.n)%len(wires)]))
			skipReply(in)
			latencies[j.n] = milliseconds(time.Since(j.due))
		}
	})
	return latencies
}

// skipReply reads a 200 with as little work as it can, since it shares the cores with the server.
func skipReply(in *bufio.Reader) {
	line := must(in.ReadSlice('\n'))
	if !bytes.HasPrefix(line, []byte("HTTP/1.1 200")) {
		check(fmt.Errorf("open loop: %q", line))
	}
	size := 0
	for len(line) > 2 {
		line = must(in.ReadSlice('\n'))
		if digits, ok := bytes.CutPrefix(line, []byte("Content-Length: ")); ok {
			size = must(strconv.Atoi(string(bytes.TrimSpace(digits))))
		}
	}
	must(in.Discard(size))
}

// latencies sends the requests one after another, and returns each one's milliseconds.
func (b *bench) latencies(base string, requests []request) (took series) {
	for _, r := range requests {
		took = append(took, 1000*seconds(func() { must(r.send(b.ctx, base, http.StatusOK)) }))
	}
	return took
}

func reportLatency(name string, took series) {
	fmt.Printf("  %-58s median %s, p99 %s\n", name, figure(took.quantile(0.5)), figure(took.quantile(0.99)))
}
