package limit

import (
	"sync"
	"time"
)

// Cause is why a request was shed.
type Cause string

const (
	tooMany    Cause = "in_flight"
	waitedLong Cause = "queue"
	noMemory   Cause = "memory"
	// slowCaller is a caller that was cut off to make room. It gets no reply.
	slowCaller Cause = "slow_caller"
)

var explanations = map[Cause]string{
	tooMany:    "has too many requests of this kind in flight",
	waitedLong: "has more urgent work than it can do",
	noMemory:   "has no memory to spare for this request",
}

// OverloadError refuses a request that the node has no room for.
type OverloadError struct{ Cause Cause }

func (e *OverloadError) Error() string { return "this node " + explanations[e.Cause] }

// SheddingWindow is how far back Admission.Shedding looks.
const SheddingWindow = windowSeconds * time.Second

const windowSeconds = 30

// Shed is how many requests of a class were refused, or cut off.
type Shed struct {
	Class    Class
	Requests int
}

// recentSheds counts refusals for each of the last seconds.
type recentSheds struct {
	mu      sync.Mutex
	seconds [windowSeconds]shedSecond
}

type shedSecond struct {
	unix     int64
	requests [classCount]int
}

func (r *recentSheds) add(class Class, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	second := &r.seconds[now.Unix()%windowSeconds]
	if second.unix != now.Unix() {
		*second = shedSecond{unix: now.Unix()}
	}
	second.requests[class]++
}

func (r *recentSheds) list(now time.Time) (sheds []Shed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for class := range classCount {
		shed := Shed{Class: class}
		for i := range r.seconds {
			if now.Unix()-r.seconds[i].unix < windowSeconds {
				shed.Requests += r.seconds[i].requests[class]
			}
		}
		if shed.Requests > 0 {
			sheds = append(sheds, shed)
		}
	}
	return sheds
}
