package testfeed

import (
	"testing"

	"github.com/MobilityData/gtfs-realtime-bindings/golang/gtfs"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
)

// Realtime returns a GTFS-Realtime message in protobuf. The fields of its header and of each trip update are
// written in protobuf's text format.
func Realtime(t testing.TB, header string, updates ...string) []byte {
	t.Helper()
	text := `header {gtfs_realtime_version: "2.0" ` + header + `}`
	for _, update := range updates {
		text += ` entity {id: "" trip_update {` + update + `}}`
	}
	var message gtfs.FeedMessage
	require.NoError(t, prototext.Unmarshal([]byte(text), &message))
	data, err := proto.Marshal(&message)
	require.NoError(t, err)
	return data
}
