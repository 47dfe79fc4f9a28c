package rpc

import "strconv"

// Version identifies everything that nodes say to each other. Raise it when a frame, a method's
// number, or the layout or meaning of a request or reply changes.
//
// Nodes of different versions refuse each other during the TLS handshake, so neither ever decodes
// the other's bytes. Version 1 is the first release.
const Version = 2

// Address is a node's cluster address, host:port.
type Address string

// Method names a kind of call.
//
// After the handshake, both ends send frames. All integers are little-endian.
//
//	uint32  the length of the payload, at most maxFrameBytes
//	uint32  the call's id, which the caller chooses and the reply repeats
//	uint8   a Method in a request; replyOK or replyError in a reply
//	...     the payload
//
// Each request gets one reply, and replies may come in any order. Below, "sized" means preceded by
// a uint32 length. A position is its Time (8 bytes), LSN (8) and Part (4), an edition is its Version
// (4) and LastDay (4), and an instant is a clock.Instant (8).
type Method uint8

const (
	// replyOK carries the method's reply.
	replyOK Method = 0xF0
	// replyError carries the text of the handler's error.
	replyError Method = 0xF1
)

const (
	// MethodRead answers part of a query from the callee's copies. Package grid serves it.
	//
	// Request: the kind of entry (1), a count of positions plus 128 for a consistent read (1), the
	// oldest acceptable instant, the instant of sending, the edition, the positions to wait for, a sized
	// header, and for each item its source (1), hash (8) and two arguments (8 each).
	//
	// Reply: a bit mask of sources (2), the instant as of which the answers hold, a position and a
	// revision (another position) for each source in the mask,
	// and for each item its outcome (1), its answer's length (uvarint) and its answer.
	MethodRead Method = 1

	// MethodHoldings asks what the callee holds, and doubles as the health check. Package grid serves it.
	//
	// Request: empty. Reply: grid.Holdings as JSON.
	MethodHoldings Method = 2

	// MethodCopy transfers a whole copy to its new owner. Package grid serves it.
	//
	// Request: the source (1) and the partition (1).
	// Reply: the position, the edition, the revision, a sized table for each kind of entry, and a CRC-32C of all that.
	MethodCopy Method = 3

	// MethodCopyState asks how far one copy has come, for an operator. Package grid serves it.
	//
	// Request and reply: JSON, naming a source and a partition, and describing the copy.
	MethodCopyState Method = 4

	// MethodPull asks a source's listener for the transactions after a position. The listener waits a
	// moment if there are none. Package replica serves it.
	//
	// Request: the source (1) and a position.
	// Reply: an encoded cdc.Batch, the instant as of which it is complete, and the instant at which
	// the request arrived.
	MethodPull Method = 5

	// MethodRebuild has the callee rebuild copies from a checkpoint and the journal, and compare them
	// with those that it serves. Package replica serves it.
	//
	// Request and reply: JSON, naming the checkpoint and partitions, and listing the differences.
	MethodRebuild Method = 6

	// MethodSurvey asks which bad rows the callee's copies know of. Package replica serves it.
	//
	// Request and reply: JSON, naming a source and days, and listing the runs by partition.
	MethodSurvey Method = 7

	// MethodKeys fetches the callee's API keys while Postgres is out of reach. Package node serves it.
	//
	// Request: ignored. Reply: JSON, with the keys and the instant at which they were read.
	MethodKeys Method = 8

	// MethodNotice tells the callee of new orders and of spent rate limits. Package node serves it.
	//
	// Request: JSON. Reply: ignored.
	MethodNotice Method = 9

	// MethodClock reads the callee's railway clock. Package node serves it.
	//
	// Request: ignored. Reply: JSON.
	MethodClock Method = 10

	// MethodSettings has the callee read the shared settings again. Package node serves it.
	//
	// Request and reply: ignored.
	MethodSettings Method = 11

	// MethodMarks claims, looks up or lists the marks of provisional gates. Package gate/marks serves it.
	//
	// Request and reply: JSON.
	MethodMarks Method = 12

	// MethodShedding asks what the callee has lately refused because of overload. Package node serves it.
	//
	// Request: ignored. Reply: JSON.
	MethodShedding Method = 13
)

// lane is one of a client's connections to a node. A frame delays every frame behind it on its
// connection, so calls that must be quick never share one with calls that can be large.
type lane uint8

const (
	// controlLane carries small calls, some of which an order waits for.
	controlLane lane = iota
	// readLane carries queries. The health check runs on it too, and so keeps it connected.
	readLane
	// streamLane carries batches of changes, which are large while a node catches up.
	streamLane
	// bulkLane carries whole copies and long reports.
	bulkLane
	laneCount
)

// methods is the table of all methods.
var methods = map[Method]struct {
	name string
	lane lane
}{
	MethodRead:      {"read", readLane},
	MethodHoldings:  {"holdings", readLane},
	MethodCopy:      {"copy", bulkLane},
	MethodCopyState: {"copy state", controlLane},
	MethodPull:      {"pull", streamLane},
	MethodRebuild:   {"rebuild", bulkLane},
	MethodSurvey:    {"survey", bulkLane},
	MethodKeys:      {"keys", controlLane},
	MethodNotice:    {"notice", controlLane},
	MethodClock:     {"clock", controlLane},
	MethodSettings:  {"settings", controlLane},
	MethodMarks:     {"marks", controlLane},
	MethodShedding:  {"shedding", controlLane},
}

func (m Method) String() string {
	if method, known := methods[m]; known {
		return method.name
	}
	return strconv.Itoa(int(m))
}
