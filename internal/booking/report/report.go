// Package report sums up what each run has sold, through any program. It reads the ticket databases and
// not the grid, so it also works for days that have passed.
package report

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/seatgrid/seatgrid/internal/booking/orderdb"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// Run is what one run has sold, through any program.
type Run struct {
	ServiceDate string `json:"service_date"`
	Train       string `json:"train"`
	TripID      string `json:"trip_id"`
	Status      string `json:"status"`
	Seats       int    `json:"seats"`
	// Sold counts live tickets that are paid for, and Held the others.
	Sold int `json:"sold"`
	Held int `json:"held"`
	// Revenue adds up the fares paid. Unpriced counts the sold tickets whose seller recorded no fare.
	Revenue  rail.Money `json:"revenue"`
	Currency string     `json:"currency"`
	Unpriced int        `json:"unpriced"`
	// Stranded counts the paid tickets whose passengers cannot travel, and ToRefund adds up their fares.
	// The other figures leave them out.
	Stranded int        `json:"stranded"`
	ToRefund rail.Money `json:"to_refund"`
	// Load is the share of seat-legs that are sold. A seat-leg is one seat between two neighbouring stops.
	Load float64 `json:"load"`
	Legs []Leg   `json:"legs"`
}

// Leg is the seats sold between two neighbouring stops.
type Leg struct {
	From string  `json:"from"`
	To   string  `json:"to"`
	Sold int     `json:"sold"`
	Load float64 `json:"load"`
}

// ForDay returns the runs of a service day that have live or displaced tickets, in order of train.
func ForDay(ctx context.Context, cluster *source.Cluster, tt *timetable.Timetable, day rail.Date) (reports []Run, err error) {
	for _, db := range cluster.Sources {
		runs, err := orderdb.In(db).Sales(ctx, day)
		if err != nil {
			return nil, err
		}
		for i := range runs {
			reports = append(reports, reportOf(tt, &runs[i]))
		}
	}
	slices.SortFunc(reports, func(a, b Run) int {
		return cmp.Or(cmp.Compare(a.Train, b.Train), cmp.Compare(a.TripID, b.TripID))
	})
	return reports, nil
}

// reportOf takes stops and seats from the run's own row, because the timetable may have dropped an old run.
func reportOf(tt *timetable.Timetable, run *orderdb.RunSales) Run {
	r := Run{
		ServiceDate: run.Run.Date().String(),
		Train:       run.TripID,
		TripID:      run.TripID,
		Status:      run.Status,
		Seats:       run.Seats,
		Currency:    tt.Currency,
	}
	for i, to := range run.Stations[1:] {
		r.Legs = append(r.Legs, Leg{From: run.Stations[i], To: to})
	}
	trip, known := tt.Run(run.Run)
	if known && len(trip.Calls) == len(run.Stations) {
		r.Train = trip.Train
	}
	seatLegs := 0
	for _, s := range run.Sales {
		if s.Stranded {
			r.Stranded += s.Sold
			r.ToRefund += rail.Money(s.Hundredths)
			continue
		}
		r.Sold += s.Sold
		r.Held += s.Held
		r.Revenue += rail.Money(s.Hundredths)
		for leg := s.From - 1; leg < s.To-1; leg++ {
			r.Legs[leg].Sold += s.Sold
			seatLegs += s.Sold
		}
		r.Unpriced += s.Unpriced
	}
	// Shares are rounded to four decimal places.
	share := func(sold, of int) float64 { return math.Round(1e4*float64(sold)/float64(of)) / 1e4 }
	for i := range r.Legs {
		r.Legs[i].Load = share(r.Legs[i].Sold, r.Seats)
	}
	r.Load = share(seatLegs, r.Seats*len(r.Legs))
	return r
}
