package postgres

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// ErrNoFaketime means that this machine cannot run a server with Options.SteppableClock.
var ErrNoFaketime = errors.New("stepping a server's clock needs libfaketime: run `sudo apt-get install libfaketime`")

// findFaketime returns the library that shows a process another time than the machine's.
func findFaketime() (string, error) {
	for _, pattern := range []string{"/usr/lib/*/faketime/libfaketime.so.1", "/usr/lib*/faketime/libfaketime.so.1"} {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return found[0], nil
		}
	}
	return "", ErrNoFaketime
}

// CanStepClock reports whether Options.SteppableClock works on this machine.
func CanStepClock() bool {
	_, err := findFaketime()
	return err == nil
}

// SetClockOffset puts the server's clock ahead of the machine's, or behind it if offset is negative.
// Open sessions see the step at once, and it lasts through restarts. The machine's clock is not touched.
func (s *Server) SetClockOffset(offset time.Duration) error {
	if s.faketime == "" {
		return errors.New("the server was started without Options.SteppableClock")
	}
	// The server may read the file at any moment, so it is replaced whole.
	draft := s.clockFile() + ".new"
	if err := os.WriteFile(draft, fmt.Appendf(nil, "%+f\n", offset.Seconds()), 0o644); err != nil {
		return err
	}
	return os.Rename(draft, s.clockFile())
}

// makeClockSteppable takes effect when the server is next resumed. Its clock starts at the machine's time.
func (s *Server) makeClockSteppable() (err error) {
	if s.faketime, err = findFaketime(); err != nil {
		return err
	}
	return s.SetClockOffset(0)
}

func (s *Server) clockFile() string { return filepath.Join(s.dir, "clock") }

// clockEnvironment returns the variables that make the server follow its clock file, if it has one.
func (s *Server) clockEnvironment() []string {
	if s.faketime == "" {
		return nil
	}
	return []string{
		"LD_PRELOAD=" + s.faketime,
		"FAKETIME_TIMESTAMP_FILE=" + s.clockFile(),
		"FAKETIME_NO_CACHE=1",
		// A real step, such as NTP makes, moves neither the monotonic clock nor the times of files.
		"FAKETIME_DONT_FAKE_MONOTONIC=1",
		"NO_FAKE_STAT=1",
	}
}
