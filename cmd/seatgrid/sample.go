package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seatgrid/seatgrid/internal/demo/sample"
)

type sampleCommand struct {
	Dir string `arg:"" help:"A folder that is new, empty, or holds the sample already."`
}

func (c *sampleCommand) Run() error {
	if err := c.checkDir(); err != nil {
		return err
	}
	if err := sample.Write(c.Dir); err != nil {
		return err
	}
	fmt.Printf("Load it with: seatgrid import %s --plan %s\n", c.Dir, filepath.Join(c.Dir, "plan.yaml"))
	return nil
}

// checkDir refuses a folder in which the sample would replace a different file. Every GTFS feed has the
// same file names, so that could be a real feed.
func (c *sampleCommand) checkDir() error {
	feed := sample.Files()
	names, err := fs.Glob(feed, "*")
	if err != nil {
		return err
	}
	for _, name := range names {
		ours, err := fs.ReadFile(feed, name)
		if err != nil {
			return err
		}
		if err := c.checkFile(name, ours); err != nil {
			return err
		}
	}
	return c.checkFile("plan.yaml", sample.Plan())
}

func (c *sampleCommand) checkFile(name string, ours []byte) error {
	if theirs, err := os.ReadFile(filepath.Join(c.Dir, name)); err == nil && !bytes.Equal(theirs, ours) {
		return fmt.Errorf("%s holds another %s; choose a new folder", c.Dir, name)
	}
	return nil
}
