package importer

import "github.com/seatgrid/seatgrid/internal/rail"

// Summary says what an import did.
type Summary struct {
	Version rail.Version
	Window  Window
	Runs    int // on sale in the window

	// A run is reshaped if its stops or seats change. One that moves between sources is removed and opened.
	Opened, Reshaped, Removed int
	Kept                      []KeptRun
	Reseated                  []ReseatedRun
	Renamed                   []RenamedTrip

	// DryRun says that none of it was stored. Only a dry run lists its Changes.
	DryRun  bool
	Changes []TripChange
}

// KeptRun is a run that the new feed or plan would have changed. It has tickets, so it stays as it was.
type KeptRun struct {
	TripID string
	Date   rail.Date
	Reason string
	// Withdrawn says that the feed has dropped the run, so it is no longer on sale.
	Withdrawn bool
}

// RenamedTrip says that some runs go on under another trip_id.
type RenamedTrip struct {
	From, To string
	Train    string
	Runs     int
}
