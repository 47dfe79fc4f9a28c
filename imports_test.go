// Package seatgrid holds the checks that span the repository.
package seatgrid

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	modulePrefix     = "github.com/seatgrid/seatgrid/"
	architecturePage = "docs/architecture.md"
)

// TestImportsFollowTheArchitecture holds every package to the table on the architecture page.
func TestImportsFollowTheArchitecture(t *testing.T) {
	page, err := os.ReadFile(architecturePage)
	require.NoError(t, err)
	for _, problem := range parseTable(t, string(page)).problems(moduleImports(t)) {
		t.Errorf("%s, section Packages: %s", architecturePage, problem)
	}
}

func TestTableProblemsNameTheRowToChange(t *testing.T) {
	table := parseTable(t, strings.ReplaceAll(`
## Packages

| layer | package | job | may import |
| --- | --- | --- | --- |
| base | 'words' | | |
| base | 'gone' | | |
| model | 'model/...' | | base |
| model | 'model/pure' | | |
| top | 'app' | | 'model/...', bsae |
`, "'", "`"))
	assert.ElementsMatch(t, []string{
		"package new has no row; add one with its layer, its job and what it may import",
		"package model/pure imports words; remove that import, or add `words` or its layer, base, to the row of `model/pure`",
		"package app imports words; remove that import, or add `words` or its layer, base, to the row of `app`",
		"the row of `gone` matches no package; correct or remove it",
		"the row of `app` allows bsae, which is no layer or package; correct or remove that entry",
	}, table.problems(map[string][]string{
		"words":      nil,
		"new":        nil,
		"model":      {"words"},
		"model/sub":  {"words"},
		"model/pure": {"words"},
		"app":        {"model", "model/pure", "words"},
	}))
}

// row is one line of the package table.
type row struct {
	layer string
	// pattern is a package's folder. If it ends in /..., it also matches the folders below.
	pattern string
	// allowed holds the layers and patterns that the package may import.
	allowed []string
}

type packageTable []row

var tableRow = regexp.MustCompile("(?m)^\\| (\\w+) \\| `([^`]+)` \\|.*\\|([^|]*)\\|$")

func parseTable(t *testing.T, page string) packageTable {
	t.Helper()
	_, section, _ := strings.Cut(page, "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var table packageTable
	for _, cells := range tableRow.FindAllStringSubmatch(section, -1) {
		allowed := strings.FieldsFunc(cells[3], func(r rune) bool { return strings.ContainsRune(" ,`", r) })
		table = append(table, row{layer: cells[1], pattern: cells[2], allowed: allowed})
	}
	require.NotEmpty(t, table, "the section Packages has no table of layer, package, job and imports")
	return table
}

func matches(pattern, pkg string) bool {
	if root, ok := strings.CutSuffix(pattern, "/..."); ok {
		return pkg == root || strings.HasPrefix(pkg, root+"/")
	}
	return pkg == pattern
}

// rowOf returns the row that names a package exactly, or else its longest matching pattern.
func (table packageTable) rowOf(pkg string) (best row, found bool) {
	for _, r := range table {
		if r.pattern == pkg {
			return r, true
		}
		if matches(r.pattern, pkg) && len(r.pattern) > len(best.pattern) {
			best, found = r, true
		}
	}
	return best, found
}

// covers reports whether an entry of the last column, which is a layer or a pattern, includes a package.
func (table packageTable) covers(entry, pkg string) bool {
	r, _ := table.rowOf(pkg)
	return entry == r.layer || matches(entry, pkg)
}

// problems compares the table with each package's imports, and says how to settle each difference.
func (table packageTable) problems(imports map[string][]string) []string {
	var problems []string
	packages := slices.Sorted(maps.Keys(imports))
	for _, pkg := range packages {
		own, listed := table.rowOf(pkg)
		if !listed {
			problems = append(problems, fmt.Sprintf("package %s has no row; add one with its layer, its job and what it may import", pkg))
			continue
		}
		for _, imported := range imports[pkg] {
			// An imported package that has no row is reported by itself, above.
			other, listed := table.rowOf(imported)
			if listed && !slices.ContainsFunc(own.allowed, func(entry string) bool { return table.covers(entry, imported) }) {
				problems = append(problems, fmt.Sprintf("package %s imports %s; remove that import, or add `%[2]s` or its layer, %s, to the row of `%s`",
					pkg, imported, other.layer, own.pattern))
			}
		}
	}
	for _, r := range table {
		if !slices.ContainsFunc(packages, func(pkg string) bool { return matches(r.pattern, pkg) }) {
			problems = append(problems, fmt.Sprintf("the row of `%s` matches no package; correct or remove it", r.pattern))
		}
		for _, entry := range r.allowed {
			if !slices.ContainsFunc(packages, func(pkg string) bool { return table.covers(entry, pkg) }) {
				problems = append(problems, fmt.Sprintf("the row of `%s` allows %s, which is no layer or package; correct or remove that entry", r.pattern, entry))
			}
		}
	}
	return problems
}

// moduleImports maps each package's folder to the folders of this module that it imports outside
// its tests. It reads the files itself, so that it sees those of every platform, and so that a
// change to one makes `go test` discard its cached result.
func moduleImports(t *testing.T) map[string][]string {
	t.Helper()
	imports := map[string][]string{}
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.ContainsAny(entry.Name()[:1], "._")) {
			return fs.SkipDir // the go command ignores these too
		}
		pkg := path.Dir(name)
		if pkg == "." || path.Ext(name) != ".go" { // the root holds only these checks
			return nil
		}
		ours := imports[pkg]
		if !strings.HasSuffix(name, "_test.go") {
			ours = append(ours, fileImports(t, name)...)
		}
		slices.Sort(ours)
		imports[pkg] = slices.Compact(ours)
		return nil
	})
	require.NoError(t, err)
	return imports
}

// fileImports returns the folders of this module that a Go file imports.
func fileImports(t *testing.T, name string) []string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
	require.NoError(t, err)
	var folders []string
	for _, spec := range file.Imports {
		if folder, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), modulePrefix); ok {
			folders = append(folders, folder)
		}
	}
	return folders
}
