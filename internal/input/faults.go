package input

import "fmt"

// FileError is a mistake in a file that a user wrote.
type FileError struct {
	File  string
	Line  int // from 1; 0 when the mistake is not on one line
	Cause string
}

func (e *FileError) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Cause)
}

// Faults keeps the first mistake found in a file, so that a reader can take many steps and check Err once.
type Faults struct {
	File string
	Err  error // nil, or a *FileError that is never replaced
}

// FailAt records a mistake, unless one is already recorded.
func (f *Faults) FailAt(line int, format string, args ...any) {
	if f.Err == nil {
		f.Err = &FileError{File: f.File, Line: line, Cause: fmt.Sprintf(format, args...)}
	}
}

// Word is a value with the line that it was read from, so that a later check can still point at it.
type Word struct {
	Text string
	Line int
}
