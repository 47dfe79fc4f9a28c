// Package input holds what every reader of users' files and names needs.
//
// A reader embeds [Faults], reports each mistake with its line, and checks once at the end. What it skipped or
// mended goes into a summary with [AppendNote]. Names are compared after [Fold], so that letter case, width and
// accents do not matter. The subpackages yamlfile and trainglob read YAML files and patterns of train numbers.
package input
