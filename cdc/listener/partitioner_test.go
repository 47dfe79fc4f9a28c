package listener

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/cdc/internal/cdctest"
	"github.com/seatgrid/seatgrid/internal/rail"
)

func TestASnapshotIsWrittenInFormat1(t *testing.T) {
	p := newPartitioner(t.Context(), Placement{
		Partitions: 2,
		Run:        func(rail.RunID) uint8 { return 0 },
		Document:   func(rail.DocumentHash) uint8 { return 1 },
	}, rail.DocumentKey{})
	require.NoError(t, p.addEdition(editionRow()))
	require.NoError(t, p.addRun(runRow(0x015748, "open")))
	require.NoError(t, p.addTicket(aTicketRow))
	require.NoError(t, p.addTicket(ticketRow(2, 5, "refunded", aPassport)))
	require.Equal(t, cdctest.Format1Chunk, p.open[0].Encode())

	// The passenger's partition has the whole ticket, with the document's hash under the zero key.
	want := cdctest.Unhex("01", "08 02000000 48570000", "01 27 01 4857010000 0500 01 03", "c61eb55198d6f1ded9203e54")
	require.Equal(t, want, p.open[1].Encode()[:p.open[1].Size()])
}
