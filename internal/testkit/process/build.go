package process

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// Build puts the seatgrid command into a folder and returns its path. The working directory must
// lie in the module.
//
// Linking is the costly step, and `go build` repeats it for every new destination. `go run` keeps
// the linked program in Go's build cache, so Build has it run `cp PROGRAM DESTINATION` in place of
// the program. All test processes then share one link, until the source or GOFLAGS changes.
func Build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "seatgrid")
	build := exec.CommandContext(ctx, "go", "run", "-exec", "cp", "github.com/seatgrid/seatgrid/cmd/seatgrid", binary)
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build seatgrid: %w\n%s", err, output)
	}
	return binary, nil
}
