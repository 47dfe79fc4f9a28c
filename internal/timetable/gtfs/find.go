package gtfs

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/seatgrid/seatgrid/internal/input"
)

// findFeed returns the paths of the feed's files by their GTFS names. The feed is in the
// shallowest folder that has stop_times.txt.
func findFeed(fsys fs.FS) (map[string]string, error) {
	walked := 0
	folders := []string{"."}
	for depth := 0; depth <= maxFeedDepth && walked < maxFeedWalked; depth++ {
		var deeper []string
		feeds := map[string]map[string]string{} // by folder
		for _, folder := range folders {
			entries, err := fs.ReadDir(fsys, folder)
			if err != nil {
				return nil, fmt.Errorf("reading the feed: %w", err)
			}
			walked += len(entries)
			paths, subfolders := sortEntries(folder, entries)
			deeper = append(deeper, subfolders...)
			if paths["stop_times.txt"] != "" {
				feeds[folder] = paths
			}
		}
		switch found := slices.Sorted(maps.Keys(feeds)); {
		case len(found) == 1:
			return feeds[found[0]], nil
		case len(found) > 1:
			return nil, fmt.Errorf("there are several feeds here (%s); give one of them", input.Examples(found))
		}
		folders = deeper
	}
	return nil, &input.FileError{File: "stop_times.txt", Cause: "not found; give a GTFS zip, or the folder that holds its files"}
}

// sortEntries returns the paths of a folder's files by their names in lower case, and the subfolders
// worth searching. A .csv file stands in for a .txt file that is missing.
func sortEntries(folder string, entries []fs.DirEntry) (paths map[string]string, subfolders []string) {
	paths = map[string]string{}
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		full := path.Join(folder, entry.Name())
		base, isCSV := strings.CutSuffix(name, ".csv")
		switch {
		case entry.IsDir() && name != "__macosx" && name[0] != '.':
			subfolders = append(subfolders, full)
		case !isCSV:
			paths[name] = full
		case paths[base+".txt"] == "":
			paths[base+".txt"] = full
		}
	}
	return paths, subfolders
}
