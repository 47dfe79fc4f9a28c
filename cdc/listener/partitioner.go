package listener

import (
	"context"

	"github.com/seatgrid/seatgrid/cdc"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/state"
)

const (
	// chunkBytes times the number of partitions is about what a snapshot holds in memory.
	chunkBytes = 192 << 10
	// queuedChunks is how many full chunks may wait for the writer before reading pauses.
	queuedChunks = 16
)

// Placement says which partition holds what, so that a node reads only its share of a checkpoint.
type Placement struct {
	Partitions int
	Run        func(rail.RunID) uint8
	Document   func(rail.DocumentHash) uint8
}

// partitioner turns a snapshot's rows into changes, and adds each to a chunk for every partition
// that needs it. One goroutine adds rows while another runs writeChunks.
type partitioner struct {
	ctx       context.Context
	placement Placement
	key       rail.DocumentKey
	// open holds each partition's unfinished chunk.
	open []cdc.Chunk
	// full carries chunks to the writer, and spare brings their memory back for reuse.
	full  chan fullChunk
	spare chan cdc.Chunk
	// change is the change being built. Reusing it avoids an allocation for each row.
	change cdc.Change
	// revised is set once every partition has been told that the source has disrupted runs.
	revised bool
}

type fullChunk struct {
	partition uint8
	chunk     cdc.Chunk
}

func newPartitioner(ctx context.Context, placement Placement, key rail.DocumentKey) *partitioner {
	return &partitioner{
		ctx:       ctx,
		placement: placement,
		key:       key,
		open:      make([]cdc.Chunk, placement.Partitions),
		full:      make(chan fullChunk, queuedChunks),
		spare:     make(chan cdc.Chunk, 2*queuedChunks),
	}
}

// addEdition adds the edition to every partition.
func (p *partitioner) addEdition(row [][]byte) (err error) {
	if p.change.Edition, err = readEdition(row); err != nil {
		return err
	}
	return p.addToAll(cdc.SetEdition)
}

func (p *partitioner) addToAll(op cdc.Op) error {
	for partition := range p.open {
		if err := p.add(uint8(partition), op); err != nil {
			return err
		}
	}
	return nil
}

func (p *partitioner) addRun(row [][]byte) error {
	if err := readRun(row, &p.change.Run); err != nil {
		return err
	}
	if err := p.add(p.placement.Run(p.change.Run.ID), cdc.PutRun); err != nil {
		return err
	}
	return p.addDisruption(row)
}

func (p *partitioner) addTicket(row [][]byte) (err error) {
	if p.change.After, err = readTicket(row, &p.key); err != nil {
		return err
	}
	return p.addLiveTicket()
}

// addLiveTicket adds a live ticket to its passenger's partition and to its run's, or once if they are the same.
// A displaced ticket goes to its passenger's alone.
func (p *partitioner) addLiveTicket() error {
	ticket := &p.change.After
	if !ticket.Status.Valid() {
		return nil
	}
	var nobody rail.DocumentHash
	runPartition := p.placement.Run(ticket.Run)
	if ticket.Document != nobody {
		passengerPartition := p.placement.Document(ticket.Document)
		if err := p.add(passengerPartition, cdc.InsertTicket); err != nil {
			return err
		}
		if passengerPartition == runPartition {
			return nil
		}
	}
	if !ticket.Status.Live() {
		return nil
	}
	// Counting a run's seats needs neither of these, and they are most of a ticket's bytes.
	ticket.ID = 0
	ticket.Document = nobody
	return p.add(runPartition, cdc.InsertTicket)
}

// add appends p.change to a partition's chunk, and flushes the chunk if it is now full.
func (p *partitioner) add(partition uint8, op cdc.Op) error {
	p.change.Op = op
	p.open[partition].Add(&p.change)
	if p.open[partition].Size() < chunkBytes {
		return nil
	}
	return p.flush(partition)
}

// flush hands a partition's chunk to the writer, and starts another.
func (p *partitioner) flush(partition uint8) error {
	select {
	case p.full <- fullChunk{partition, p.open[partition]}:
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	}
	select {
	case p.open[partition] = <-p.spare:
	default:
		p.open[partition] = cdc.Chunk{}
	}
	return nil
}

// flushAll flushes even empty chunks, because a partition with no chunk reads as a deleted checkpoint.
func (p *partitioner) flushAll() error {
	for partition := range p.open {
		if err := p.flush(uint8(partition)); err != nil {
			return err
		}
	}
	return nil
}

// writeChunks stores the flushed chunks until p.full is closed.
func (p *partitioner) writeChunks(writer *state.CheckpointWriter) error {
	for full := range p.full {
		if err := writer.Write(p.ctx, full.partition, full.chunk.Encode()); err != nil {
			return err
		}
		full.chunk.Reset()
		select {
		case p.spare <- full.chunk:
		default:
		}
	}
	return nil
}
