package limit

import "time"

// Class is a kind of request. The classes are in order of urgency.
type Class uint8

const (
	// Health is health checks, status and metrics. They never wait, and are never refused.
	Health Class = iota
	// Gate is gate checks, lookups and pickup.
	Gate
	// Control is what operators do.
	Control
	// Sale is orders, payments, refunds and changes.
	Sale
	// Read is a public read that takes microseconds.
	Read
	// Watch is the updates of a watch stream.
	Watch
	// Search is a read that can take milliseconds, such as journeys.
	Search
	// Batch is a read that can take far longer. It works in several turns.
	Batch

	classCount
)

func (c Class) String() string { return policies[c].name }

// queueing says when a class waits for a turn on the processor.
type queueing uint8

const (
	never queueing = iota
	whenCongested
	always
)

// policy is how one class is admitted.
type policy struct {
	name string
	// maxInFlight counts requests from their arrival to the end of the reply. Zero is any number.
	maxInFlight int64
	queueing    queueing
	// A request is shed once it has waited for maxWait, but only while more than shortQueue are waiting.
	// A pause of the whole process thus sheds nothing from a lightly loaded node. Zero waits for ever.
	maxWait    time.Duration
	shortQueue int
	// workingBytes is what a request is taken to need before it has a reply.
	workingBytes int64
}

var policies = [classCount]policy{
	Health:  {name: "health"},
	Gate:    {name: "gate", maxInFlight: 8192},
	Control: {name: "control", maxInFlight: 1024},
	Sale:    {name: "sale", maxInFlight: 16384, queueing: whenCongested, maxWait: 2 * time.Second, shortQueue: 1024},
	Read:    {name: "read", maxInFlight: 8192, queueing: whenCongested, maxWait: time.Second, shortQueue: 1024},
	Watch:   {name: "watch", queueing: always}, // the number of streams has a limit of its own
	Search:  {name: "search", maxInFlight: 4096, queueing: always, maxWait: 500 * time.Millisecond, shortQueue: 64, workingBytes: 128 << 10},
	Batch:   {name: "batch", maxInFlight: 4096, queueing: always, maxWait: 500 * time.Millisecond, shortQueue: 16, workingBytes: 256 << 10},
}
