package index

import (
	"math/rand/v2"
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/rail"
)

func neverOver(rail.RunID, rail.Stop) bool { return false }

func differences(have, want *Table) (found []string) {
	have.Diff(want, neverOver, func(_ rail.Ticket, what string) { found = append(found, what) })
	return found
}

func randomDocument(random *rand.Rand) (d rail.DocumentHash) {
	le.PutUint64(d[:], random.Uint64())
	return d
}

func TestTableEqualsAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	documents := make([]rail.DocumentHash, 400)
	for i := range documents {
		documents[i] = randomDocument(random)
		if i%20 == 0 { // some share the highest rank, and overflow the table
			le.PutUint32(documents[i][:], 1<<32-1)
		}
	}
	table, model := &Table{}, map[rail.TicketID]rail.Ticket{}
	for step := range 30_000 {
		id := rail.TicketID(random.IntN(3000))
		if old, ok := model[id]; ok {
			table.Remove(old.Document, id)
			delete(model, id)
		}
		if selling := step/5000%2 == 0; selling == (random.IntN(10) > 0) {
			// The first passengers hold so many tickets that they leave the table.
			ticket := rail.Ticket{ID: id, Run: 1<<39 + 5, Document: documents[random.IntN(1+random.IntN(1+random.IntN(len(documents))))], Status: rail.Held}
			table.Put(&ticket)
			ticket.Status = rail.Paid
			table.Put(&ticket)
			model[id] = ticket
		}
		if step%1000 != 0 {
			continue
		}
		table.Shrink()
		found := map[rail.TicketID]rail.Ticket{}
		for _, d := range documents {
			for e := range table.entriesOf(d) {
				found[e.id] = e.ticket()
			}
		}
		require.Equal(t, model, found)
		require.Equal(t, len(model), table.Len())
		data, err := table.AppendBinary(nil)
		require.NoError(t, err)
		var twin Table
		require.NoError(t, twin.UnmarshalBinary(data))
		require.Empty(t, differences(table, &twin))
	}
}

func TestATicketTakesAtMost48Bytes(t *testing.T) {
	random, table := rand.New(rand.NewPCG(3, 4)), Table{}
	for id := range rail.TicketID(60_000) {
		table.Put(&rail.Ticket{ID: id, Document: randomDocument(random), Status: rail.Paid})
		if id > 10_000 {
			require.LessOrEqual(t, cap(table.entries)*int(unsafe.Sizeof(entry{})), 48*table.Len())
		}
	}
}

func TestDiffNamesEachKindOfDamage(t *testing.T) {
	ticket := rail.Ticket{ID: 1, Document: rail.DocumentHash{1}, Status: rail.Paid}
	for what, damage := range map[string]func(*Table){
		"the ticket is missing from the index":  func(table *Table) { table.Remove(ticket.Document, 1) },
		"the ticket differs in the index":       func(table *Table) { table.entries[0].seat ^= 1 },
		"the ticket should not be in the index": func(table *Table) { table.Put(&rail.Ticket{ID: 2, Status: rail.Paid}) },
	} {
		var have, want Table
		have.Put(&ticket)
		want.Put(&ticket)
		damage(&have)
		assert.Equal(t, []string{what}, differences(&have, &want))
	}
}

func FuzzUnmarshalTable(f *testing.F) {
	f.Add(appendEntry(appendEntry(nil, &entry{id: 1, status: rail.Paid}), &entry{id: 2, status: rail.Held}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var before, after runtime.MemStats
		var table Table
		runtime.ReadMemStats(&before)
		err := table.UnmarshalBinary(data)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20+50*len(data)))
		if err == nil {
			require.LessOrEqual(t, table.Len(), len(data)/entryBytes)
			require.Empty(t, differences(&table, &table))
		}
	})
}
