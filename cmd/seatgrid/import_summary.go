package main

import (
	"fmt"
	"strconv"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// renamesShown bounds the table of new trip ids, because some feeds change every id every night.
const renamesShown = 20

// importSummary is what import, plan and restore print.
type importSummary struct {
	Version  rail.Version  `json:"version"`
	Stations int           `json:"stations,omitempty"`
	Trips    int           `json:"trips,omitempty"`
	Plan     string        `json:"plan,omitempty"`
	FirstDay string        `json:"first_day"`
	LastDay  string        `json:"last_day"`
	Runs     int           `json:"runs"`
	Opened   int           `json:"opened"`
	Reshaped int           `json:"reshaped"`
	Removed  int           `json:"removed"`
	Renamed  []renamedTrip `json:"renamed"`
	Kept     []keptRun     `json:"kept"`
	Reseated []reseatedRun `json:"reseated,omitempty"`
	Notes    []string      `json:"notes"`
	Restored rail.Version  `json:"restored,omitempty"`
	DryRun   bool          `json:"dry_run,omitempty"`
	Changes  []tripChange  `json:"changes,omitempty"`
}

type reseatedRun struct {
	TripID      string          `json:"trip_id"`
	ServiceDate string          `json:"service_date"`
	Reseated    []rail.TicketID `json:"reseated,omitempty"`
	Displaced   []rail.TicketID `json:"displaced,omitempty"`
	Released    []rail.TicketID `json:"released,omitempty"`
}

type renamedTrip struct {
	From  string `json:"old_trip_id"`
	To    string `json:"trip_id"`
	Train string `json:"train"`
	Runs  int    `json:"runs"`
}

type keptRun struct {
	TripID      string `json:"trip_id"`
	ServiceDate string `json:"service_date"`
	Reason      string `json:"reason"`
	Withdrawn   bool   `json:"withdrawn"`
}

func summarize(p *importer.Summary) importSummary {
	s := importSummary{
		Version: p.Version, FirstDay: p.Window.First.String(), LastDay: p.Window.Last.String(),
		Runs: p.Runs, Opened: p.Opened, Reshaped: p.Reshaped, Removed: p.Removed,
		Renamed: []renamedTrip{}, Kept: []keptRun{}, Notes: []string{},
		DryRun: p.DryRun, Changes: summarizeChanges(p.Changes),
	}
	for _, run := range p.Reseated {
		s.Reseated = append(s.Reseated, reseatedRun{run.TripID, run.Date.String(), run.Reseated, run.Displaced, run.Released})
	}
	for _, trip := range p.Renamed {
		s.Renamed = append(s.Renamed, renamedTrip(trip))
	}
	for _, run := range p.Kept {
		s.Kept = append(s.Kept, keptRun{run.TripID, run.Date.String(), run.Reason, run.Withdrawn})
	}
	return s
}

func (s importSummary) print(f format) error {
	if f.JSON {
		return printJSON(s)
	}
	if s.Trips > 0 {
		fmt.Printf("Read %d stations and %d trips.\n", s.Stations, s.Trips)
		fmt.Printf("Seats and fares follow %s.\n", printable(s.Plan))
	}
	if s.Restored > 0 {
		fmt.Printf("The feed and the plan are those of version %d.\n", s.Restored)
	}
	has := "has"
	if s.DryRun {
		has = "would have"
	}
	fmt.Printf("Timetable version %d %s %d runs on sale from %s to %s: %d opened, %d reshaped, %d removed.\n",
		s.Version, has, s.Runs, s.FirstDay, s.LastDay, s.Opened, s.Reshaped, s.Removed)
	for _, note := range s.Notes {
		fmt.Println("Note:", printable(note))
	}
	s.printRenamed()
	s.printKept()
	s.printReseated()
	if s.DryRun {
		s.printPreview()
	}
	return nil
}

func (s importSummary) printRenamed() {
	if len(s.Renamed) == 0 {
		return
	}
	fmt.Printf("%d trips were matched to new ids, and their runs keep their tickets:\n", len(s.Renamed))
	rows := [][]string{{"TRAIN", "OLD TRIP", "NEW TRIP", "RUNS"}}
	for _, trip := range s.Renamed[:min(len(s.Renamed), renamesShown)] {
		rows = append(rows, []string{trip.Train, trip.From, trip.To, strconv.Itoa(trip.Runs)})
	}
	printTable(rows)
	if more := len(s.Renamed) - renamesShown; more > 0 {
		fmt.Printf("There are %d more. With --json, an import lists them all.\n", more)
	}
}

func (s importSummary) printKept() {
	if len(s.Kept) == 0 {
		return
	}
	fmt.Printf("%d runs have tickets, and keep their stops and seats:\n", len(s.Kept))
	rows := [][]string{{"TRIP", "DATE", "ON SALE", "WHAT THE IMPORT WOULD HAVE CHANGED"}}
	for _, run := range s.Kept {
		onSale := "yes"
		if run.Withdrawn {
			onSale = "no"
		}
		rows = append(rows, []string{run.TripID, run.ServiceDate, onSale, run.Reason})
	}
	printTable(rows)
}

func (s importSummary) printReseated() {
	if len(s.Reseated) == 0 {
		return
	}
	fmt.Printf("%d runs have passengers, and take new stops or seats:\n", len(s.Reseated))
	rows := [][]string{{"TRIP", "DATE", "RESEATED", "DISPLACED", "HOLDS RELEASED"}}
	count := func(tickets []rail.TicketID) string { return strconv.Itoa(len(tickets)) }
	for _, run := range s.Reseated {
		rows = append(rows, []string{run.TripID, run.ServiceDate, count(run.Reseated), count(run.Displaced), count(run.Released)})
	}
	printTable(rows)
}
