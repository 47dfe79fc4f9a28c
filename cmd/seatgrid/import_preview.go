package main

import (
	"fmt"
	"strconv"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/reseat"
	"github.com/seatgrid/seatgrid/internal/source"
)

// changesShown bounds the table of a dry run, because a new feed may change every train.
const changesShown = 50

// preview holds the flags of the commands that store a version of the timetable.
type preview struct {
	DryRun bool `help:"Show what would change, and change nothing."`
	Reseat bool `help:"Change the seats and stops of sold runs too. Their tickets move to other seats, or are displaced."`
}

func (p preview) importer(cluster *source.Cluster) importer.Importer {
	timetables := importer.New(cluster)
	if p.DryRun {
		timetables = timetables.DryRun()
	}
	if p.Reseat {
		timetables = timetables.Reseating(reseat.Run)
	}
	return timetables
}

type tripChange struct {
	TripID   string              `json:"trip_id"`
	Train    string              `json:"train"`
	Change   importer.ChangeKind `json:"change"`
	Runs     int                 `json:"runs"`
	FirstDay string              `json:"first_day"`
	LastDay  string              `json:"last_day"`
}

func summarizeChanges(changes []importer.TripChange) (summarized []tripChange) {
	for _, c := range changes {
		summarized = append(summarized, tripChange{c.TripID, c.Train, c.Kind, c.Runs, c.First.String(), c.Last.String()})
	}
	return summarized
}

// printPreview ends the summary of a dry run.
func (s importSummary) printPreview() {
	if len(s.Changes) > 0 {
		fmt.Println("These trains would change:")
		rows := [][]string{{"TRAIN", "TRIP", "CHANGE", "RUNS", "FROM", "TO"}}
		for _, c := range s.Changes[:min(len(s.Changes), changesShown)] {
			rows = append(rows, []string{c.Train, c.TripID, string(c.Change), strconv.Itoa(c.Runs), c.FirstDay, c.LastDay})
		}
		printTable(rows)
	}
	if more := len(s.Changes) - changesShown; more > 0 {
		fmt.Printf("There are %d more. With --json, a dry run lists them all.\n", more)
	}
	fmt.Println("This was a dry run, and nothing was changed.")
}
