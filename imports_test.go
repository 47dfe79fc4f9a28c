// Package seatgrid holds the checks that span the repository.
package seatgrid

import (
	"go/build"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sharedByAll import nothing of ours, and any package may import them.
var sharedByAll = []string{"internal/cleartext", "internal/clock", "internal/rail"}

// The table is that of docs/architecture.md.
func TestImportsFollowTheArchitecture(t *testing.T) {
	for name, allowed := range map[string][]string{
		"internal/timetable": nil,
		"grid":               {"grid/rpc", "internal/pace"},
		"grid/rpc":           {"internal/pace"},
		"client":             {"api/wire"},
		"api/wire":           nil,
		"internal/source":    {"internal/pace"},
		"internal/state":     {"internal/source", "internal/pace"},
		"internal/importer":  {"internal/timetable", "internal/source"},
		"compute":            {"internal/timetable", "grid"},
		"index":              {"internal/timetable", "grid"},
		"cdc":                {"cdc/internal/cursor", "internal/source", "internal/state", "internal/pace"},
		"cdc/pgoutput":       {"cdc/internal/cursor"},
		"cdc/replication":    {"cdc/pgoutput", "internal/pace"},
		"cdc/listener":       {"cdc", "cdc/pgoutput", "cdc/replication", "internal/source", "internal/state", "internal/pace"},
	} {
		pkg, err := build.ImportDir(name, 0)
		require.NoError(t, err)
		for _, path := range pkg.Imports {
			if ours, ok := strings.CutPrefix(path, "github.com/seatgrid/seatgrid/"); ok && !slices.Contains(sharedByAll, ours) {
				assert.Contains(t, allowed, ours, "package %s", name)
			}
		}
	}
}
