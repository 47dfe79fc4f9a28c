package grid

import (
	"encoding/binary"

	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// The comment on rpc.MethodRead gives the layout of a request and of its reply.
const (
	readHeadBytes    = 18 + editionBytes
	answersHeadBytes = 10
	itemBytes        = 25
	// consistentFlag is added to the count of positions.
	consistentFlag = 0x80
)

// newReadHandler serves the reads that arrive on one connection.
func (g *Grid) newReadHandler() rpc.ReadHandler {
	var (
		read  Read
		reply []byte
	)
	return func(request []byte) ([]byte, error) {
		if err := decodeRead(&read, request); err != nil {
			return nil, err
		}
		g.answerHere(&read)
		g.callsServed.Add(1)
		reply = appendAnswers(reply[:0], &read)
		return reply, nil
	}
}

// appendRead writes a request for some of r's items.
func appendRead(b []byte, r *Read, which []int32) []byte {
	positions := byte(len(r.Fresh.After))
	if r.Fresh.Consistent {
		positions |= consistentFlag
	}
	b = append(b, byte(r.Kind), positions)
	b = le.AppendUint64(b, uint64(r.Fresh.Oldest))
	b = le.AppendUint64(b, uint64(r.sent))
	b = appendEdition(b, r.Fresh.Edition)
	for _, after := range r.Fresh.After {
		b = appendPosition(b, after)
	}
	b = le.AppendUint32(b, uint32(len(r.Header)))
	b = append(b, r.Header...)
	for _, i := range which {
		it := &r.Items[i]
		b = append(b, byte(it.Source))
		b = le.AppendUint64(b, uint64(it.Hash))
		b = le.AppendUint64(b, it.Arg[0])
		b = le.AppendUint64(b, it.Arg[1])
	}
	return b
}

// decodeRead resets r to the request in b.
func decodeRead(r *Read, b []byte) error {
	if len(b) < readHeadBytes {
		return errMalformed
	}
	kind, positions := Kind(b[0]), int(b[1]&^consistentFlag)
	if kind >= Kinds || positions > rail.MaxSources || len(b) < readHeadBytes+positions*positionBytes {
		return errMalformed
	}
	r.Reset(kind, Freshness{Oldest: clock.Instant(le.Uint64(b[2:])), After: r.Fresh.After[:0], Edition: decodeEdition(b[18:])})
	r.Fresh.Consistent = b[1]&consistentFlag != 0
	r.sent = clock.Instant(le.Uint64(b[10:]))
	r.shift = r.sent - clock.Now()
	b = b[readHeadBytes:]
	for range positions {
		r.Fresh.After = append(r.Fresh.After, decodePosition(b))
		b = b[positionBytes:]
	}
	header, b, ok := cutSized(b)
	if !ok || len(b)%itemBytes != 0 {
		return errMalformed
	}
	r.Header = append(r.Header, header...)
	for ; len(b) > 0; b = b[itemBytes:] {
		if b[0] >= rail.MaxSources {
			return errMalformed
		}
		r.Add(rail.Source(b[0]), Hash(le.Uint64(b[1:])), le.Uint64(b[9:]), le.Uint64(b[17:]))
	}
	return nil
}

// appendAnswers writes the stamp of the copies that answered, then each item's outcome.
func appendAnswers(b []byte, r *Read) []byte {
	b = le.AppendUint16(b, r.sources)
	b = le.AppendUint64(b, uint64(r.AsOf))
	for s, position := range r.Positions {
		if r.sources&(1<<s) != 0 {
			b = appendPosition(b, position)
			b = appendPosition(b, r.Revised[s])
		}
	}
	for i := range r.Items {
		answer := r.Result(i)
		b = append(b, byte(r.Items[i].Outcome))
		b = binary.AppendUvarint(b, uint64(len(answer)))
		b = append(b, answer...)
	}
	return b
}

// takeAnswers merges the reply to a request for the items in which.
func takeAnswers(r *Read, which []int32, b []byte) error {
	if len(b) < answersHeadBytes || le.Uint16(b)&^r.sources != 0 {
		return errMalformed
	}
	sources := le.Uint16(b)
	r.AsOf = earlier(r.AsOf, clock.Instant(le.Uint64(b[2:])))
	b = b[answersHeadBytes:]
	for s := range r.Positions {
		if sources&(1<<s) == 0 {
			continue
		}
		if len(b) < 2*positionBytes {
			return errMalformed
		}
		r.Positions[s] = older(r.Positions[s], decodePosition(b))
		r.Revised[s] = newer(r.Revised[s], decodePosition(b[positionBytes:]))
		b = b[2*positionBytes:]
	}
	for _, i := range which {
		if len(b) < 2 || Outcome(b[0]) > Answered {
			return errMalformed
		}
		size, n := binary.Uvarint(b[1:])
		if n <= 0 || size > uint64(len(b)-1-n) {
			return errMalformed
		}
		outcome := Outcome(b[0])
		b = b[1+n:]
		answer := b[:size]
		b = b[size:]
		switch {
		case r.Items[i].Outcome == Answered: // another node answered it while this call was overdue
		case outcome == Answered:
			r.Out = append(r.Out, answer...)
			r.Answer(i, len(r.Out)-len(answer))
		default:
			r.Refuse(i, outcome)
		}
	}
	return nil
}
