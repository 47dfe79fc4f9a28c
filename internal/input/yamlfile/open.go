package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seatgrid/seatgrid/internal/input"
)

// Kind describes a kind of file, for limits and messages.
type Kind struct {
	Name     string // such as "plan"
	MaxBytes int    // a whole number of MiB
	IfEmpty  string // the advice to somebody whose file is empty
}

// Open parses a file that holds one YAML document, and returns a Reader with the document's root.
// Errors call the file by the given name.
func Open(name string, text []byte, kind Kind) (*Reader, *yaml.Node, error) {
	root, err := onlyDocument(text, kind)
	if err != nil {
		if line := lineOfOddSpace(text); line > 0 && len(text) <= kind.MaxBytes {
			return nil, nil, &input.FileError{File: name, Line: line, Cause: "there is a no-break or full-width space here; type a plain space in its place"}
		}
		return nil, nil, &input.FileError{File: name, Cause: err.Error()}
	}
	return &Reader{Faults: input.Faults{File: name}, kind: kind}, root, nil
}

func onlyDocument(text []byte, kind Kind) (*yaml.Node, error) {
	if len(text) > kind.MaxBytes {
		return nil, fmt.Errorf("a %s may be at most %d MiB", kind.Name, kind.MaxBytes>>20)
	}
	var root *yaml.Node
	decoder := yaml.NewDecoder(input.Decode(bytes.NewReader(text)))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("the %s is empty; %s", kind.Name, kind.IfEmpty)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf(`%s (a %s is YAML in UTF-8, indented with spaces, with globs in quotes: "G*")`,
				strings.TrimPrefix(err.Error(), "yaml: "), kind.Name)
		case document.Content[0].Tag == "!!null":
			// A stray "---" makes an empty document, which does no harm.
		case root != nil:
			return nil, fmt.Errorf("a second document starts on line %d; remove the ---", document.Line)
		default:
			root = document.Content[0]
		}
	}
}
