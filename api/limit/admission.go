package limit

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// turnLength is how long a request may compute before Pass.Yield makes it wait for another turn.
const turnLength = 2 * time.Millisecond

// Admission decides which requests one node works on, and when. It is safe for concurrent use.
type Admission struct {
	inFlight  [classCount]atomic.Int64
	scheduler *scheduler
	// Callers with a key have a budget of their own, so that the public cannot use it up.
	public, keyed budget
	recent        recentSheds
	shedTotal     *prometheus.CounterVec
}

// NewAdmission sizes its budgets by the process's memory limit, and registers its metrics.
func NewAdmission(registry prometheus.Registerer) *Admission {
	metrics := promauto.With(registry)
	a := &Admission{
		scheduler: newScheduler(),
		public:    budget{size: budgetSize()},
		keyed:     budget{size: budgetSize()},
		shedTotal: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "seatgrid_shed_total", Help: "Requests refused, and slow callers cut off, because the node was overloaded.",
		}, []string{"class", "cause"}),
	}
	for class := Gate; class < classCount; class++ {
		for cause := range explanations {
			a.shedTotal.WithLabelValues(class.String(), string(cause)) // from zero, so that the first burst shows as a rate
		}
		metrics.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "seatgrid_admission_in_flight", Help: "Requests that are queued or being answered.", ConstLabels: prometheus.Labels{"class": class.String()},
		}, func() float64 { return float64(a.inFlight[class].Load()) })
	}
	for name, b := range map[string]*budget{"public": &a.public, "keyed": &a.keyed} {
		metrics.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "seatgrid_admission_bytes", Help: "Memory held for large requests and replies.", ConstLabels: prometheus.Labels{"budget": name},
		}, func() float64 { return float64(b.inUse()) })
	}
	return a
}

// Run watches for congestion until ctx ends. Without it, cheap requests never queue.
func (a *Admission) Run(ctx context.Context) { a.scheduler.probe(ctx) }

// Shedding lists what was refused within SheddingWindow, the most urgent class first. It is nil if nothing was.
func (a *Admission) Shedding() []Shed { return a.recent.list(time.Now()) }

// Pass is one request's admission. Only that request's goroutine may use it, and it must not be copied.
type Pass struct {
	admission *Admission
	class     Class
	budget    *budget
	holding   holding
	// reserved is the size that the holding was last given. Unlike the holding, it can be read without a lock.
	reserved  int64
	turnBegan time.Time
}

// Enter waits until a request may start. Whatever it returns, the caller must call pass.Leave.
// The error is an *OverloadError, or the context's if the caller left while it waited.
func (a *Admission) Enter(ctx context.Context, pass *Pass, class Class, keyed bool) error {
	*pass = Pass{admission: a, class: class, budget: &a.public}
	if keyed {
		pass.budget = &a.keyed
	}
	policy := &policies[class]
	if inFlight := a.inFlight[class].Add(1); policy.maxInFlight > 0 && inFlight > policy.maxInFlight {
		return pass.shed(tooMany)
	}
	if policy.queueing == never || policy.queueing == whenCongested && !a.scheduler.congested.Load() {
		return nil
	}
	if err := pass.AwaitTurn(ctx); err != nil {
		return err
	}
	return pass.Reserve(0)
}

// Leave ends the request.
func (p *Pass) Leave() {
	p.Release()
	p.admission.inFlight[p.class].Add(-1)
}

// AwaitTurn queues the request behind the others of its class. Its errors are those of Enter.
func (p *Pass) AwaitTurn(ctx context.Context) error {
	scheduler := p.admission.scheduler
	if !scheduler.wait(&scheduler.queues[p.class]) {
		return p.shed(waitedLong)
	}
	p.turnBegan = time.Now()
	return ctx.Err()
}

// Yield lets more urgent work run, if the request has used up its turn. Long work must call it
// often. It fails only if the caller has left.
func (p *Pass) Yield(ctx context.Context) error {
	if time.Since(p.turnBegan) < turnLength {
		return nil
	}
	scheduler := p.admission.scheduler
	scheduler.wait(&scheduler.resuming)
	p.turnBegan = time.Now()
	return ctx.Err()
}

// Reserve says that the request now holds that many bytes, in place of what it reserved before.
// The error is an *OverloadError.
func (p *Pass) Reserve(bytes int64) error {
	bytes += policies[p.class].workingBytes
	if bytes == p.reserved || p.class == Health {
		return nil
	}
	if !p.budget.resize(&p.holding, bytes, time.Now()) {
		return p.shed(noMemory)
	}
	p.reserved = bytes
	return nil
}

// Release gives back all that the request has reserved.
func (p *Pass) Release() {
	if p.reserved > 0 {
		p.budget.resize(&p.holding, 0, time.Time{})
		p.reserved = 0
	}
}

// Transfer runs a read from the caller or a write to it. If that is slow while others need the memory
// that the request has reserved, another goroutine calls cutOff, which must make it fail and must not block.
func (p *Pass) Transfer(transfer, cutOff func()) {
	if p.reserved > 0 {
		p.budget.beginTransfer(&p.holding, time.Now(), func() {
			cutOff()
			p.countShed(slowCaller)
		})
		defer p.budget.endTransfer(&p.holding)
	}
	transfer()
}

func (p *Pass) shed(cause Cause) error {
	p.countShed(cause)
	return &OverloadError{Cause: cause}
}

func (p *Pass) countShed(cause Cause) {
	p.admission.shedTotal.WithLabelValues(p.class.String(), string(cause)).Inc()
	p.admission.recent.add(p.class, time.Now())
}
