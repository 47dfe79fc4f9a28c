package api

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
	"github.com/seatgrid/seatgrid/internal/timetable/running"
)

// intParameter reads an optional whole-number parameter.
func intParameter(c *gin.Context, name string, fallback, least, most int) (int, error) {
	text := c.Query(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < least || n > most {
		return 0, badRequest(fmt.Sprintf("%s takes a whole number from %d to %d", name, least, most))
	}
	return n, nil
}

func (s *Server) stations(c *gin.Context) error {
	r, err := s.newReadView(&parameters{})
	if err != nil {
		return err
	}
	limit, err := intParameter(c, "limit", 10, 1, 100)
	if err != nil {
		return err
	}
	var reply wire.Places
	for _, match := range r.Search(c.Query("q"), limit) {
		reply.Stations = append(reply.Stations, wire.Place{
			ID: match.ID, Code: match.Code, Name: match.Name, Kind: match.Kind, City: match.City, Pinyin: match.Pinyin,
		})
	}
	return sendReply(c, http.StatusOK, &reply)
}

func (s *Server) timetable(c *gin.Context) error {
	r, err := s.newReadView(&parameters{})
	if err != nil {
		return err
	}
	now := r.now.Time().In(r.Zone)
	return sendReply(c, http.StatusOK, &wire.Timetable{
		Version:  int(r.Edition.Version),
		Now:      wireLocalTime(now),
		Zone:     r.Zone.String(),
		FirstDay: max(r.window.First, rail.DateOf(now)).String(),
		LastDay:  r.window.Last.String(),
		Classes:  r.text.ClassNames(),
		Currency: r.Currency,
	})
}

// findRun returns a run of the timetable that is on sale or under way.
func (r *readView) findRun(tripID, serviceDate string) (rail.RunID, *timetable.Trip, error) {
	day, err := rail.ParseDate(serviceDate)
	if err != nil {
		return 0, nil, badRequest("service_date: " + err.Error())
	}
	run, trip, runs := r.FindRun(tripID, day)
	if !runs {
		return 0, nil, problem(http.StatusNotFound, "no_such_run", fmt.Sprintf("trip %.80q does not run on %s", tripID, day))
	}
	last := rail.Stop(len(trip.Calls))
	late := max(r.running.Of(run).ArrivalDelay(last), 0)
	stillUnderWay := late > 0 && day < r.window.First
	if !stillUnderWay && !r.Opens(trip, day, r.window.First, r.window.Last) {
		return 0, nil, problem(http.StatusBadRequest, "outside_window", fmt.Sprintf("%s is outside the open window, %s to %s", day, r.window.First, r.window.Last))
	}
	if r.Arrives(trip, day, last)+rail.Instant(late) < r.now {
		return 0, nil, problem(http.StatusGone, "finished", fmt.Sprintf("train %s of %s has arrived", trip.Train, day))
	}
	return run, trip, nil
}

// findTrain is findRun for a reader, who may give the train's public number in place of its trip_id.
func (r *readView) findTrain(name, serviceDate string) (rail.RunID, *timetable.Trip, error) {
	day, err := rail.ParseDate(serviceDate)
	if _, _, isTripID := r.FindRun(name, day); err != nil || isTripID {
		return r.findRun(name, serviceDate)
	}
	trips := r.TripsOfTrain(name, day)
	switch len(trips) {
	case 0:
		return r.findRun(name, serviceDate) // for its explanation
	case 1:
		return r.findRun(trips[0].ID, serviceDate)
	}
	p := problem(http.StatusBadRequest, "ambiguous_train", fmt.Sprintf("%d trips have the number %.80q on %s; give one's trip_id", len(trips), name, day))
	const maxCandidates = 100
	for _, trip := range trips[:min(len(trips), maxCandidates)] {
		p.Candidates = append(p.Candidates, trip.ID)
	}
	return 0, nil, p
}

// runPath reads the run that ends a call's path. It takes the rest of the path whole, because a trip_id may hold a slash.
func runPath(c *gin.Context) (tripID, serviceDate string, err error) {
	path := c.Param("run")
	slash := strings.LastIndexByte(path, '/')
	if slash < 1 {
		call := strings.TrimSuffix(c.FullPath(), "*run")
		return "", "", problem(http.StatusNotFound, "no_such_call", "ask for "+call+"{trip_id}/{service_date}")
	}
	return path[1:slash], path[slash+1:], nil
}

func (s *Server) run(c *gin.Context) error {
	var p parameters
	if err := s.parse(c, &p); err != nil {
		return err
	}
	tripID, serviceDate, err := runPath(c)
	if err != nil {
		return err
	}
	ctx := c.Request.Context()
	buf := getBuffers()
	defer buf.release()
	return s.read(ctx, &p, func(r readView) error {
		run, trip, err := r.findTrain(tripID, serviceDate)
		if err != nil {
			return err
		}
		buf.count.Start(r.Railway, r.now, r.fresh)
		buf.count.AddRun(run, trip)
		if err := buf.count.Ask(ctx, s.config.Grid); err != nil {
			return err
		}
		if err := s.checkRunning(ctx, &r, &buf.count.Stamp); err != nil {
			return err
		}
		reply := wireRun(r.Timetable, trip, run.Date(), r.running.Of(run), buf.count.Remaining(0))
		reply.Stamp = s.wireStamp(&buf.count.Stamp)
		return sendReply(c, http.StatusOK, &reply)
	})
}

// wireRun describes a run, given its counts for every pair of stops. One that is not on sale has no rides.
func wireRun(tt *timetable.Timetable, trip *timetable.Trip, day rail.Date, going *running.Run, counts compute.Remaining) wire.Run {
	run := wire.Run{
		TripID:      trip.ID,
		Train:       trip.Train,
		ServiceDate: day.String(),
		Currency:    tt.Currency,
		Seats:       wire.Counts{},
	}
	if !counts.Exact() {
		run.Exact = new(false)
	}
	for _, class := range trip.Consist.Classes {
		run.Seats[class.Name] = class.Seats
	}
	for i, call := range trip.Calls {
		stop := rail.Stop(i + 1)
		station := &tt.Stations[call.Station]
		run.Stops = append(run.Stops, wire.RunStop{
			Stop:    int(stop),
			Station: station.ID,
			Name:    station.Name,
			Arrives: wireLocalTime(tt.Local(call.Station, tt.Arrives(trip, day, stop))),
			Departs: wireLocalTime(tt.Local(call.Station, tt.Departs(trip, day, stop))),
			Board:   call.Board && !going.Skips(stop),
			Alight:  call.Alight && !going.Skips(stop),
			Skipped: going.Skips(stop),

			ExpectedArrives: expectedTime(tt, call.Station, tt.Arrives(trip, day, stop), going.ArrivalDelay(stop)),
			ExpectedDeparts: expectedTime(tt, call.Station, tt.Departs(trip, day, stop), going.DepartureDelay(stop)),
		})
	}
	switch {
	case counts.Cancelled() || going.Cancelled():
		run.Status = "cancelled"
	case trip.Withdrawn:
		run.Status = "withdrawn"
	default:
		run.Status = "open"
		for i, from := range run.Stops {
			for _, to := range run.Stops[i+1:] {
				if from.Board && to.Alight {
					run.Rides = append(run.Rides, wireRunRide(tt, trip, rail.Stop(from.Stop), rail.Stop(to.Stop), counts))
				}
			}
		}
	}
	return run
}

func wireRunRide(tt *timetable.Timetable, trip *timetable.Trip, from, to rail.Stop, counts compute.Remaining) wire.RunRide {
	ride := wire.RunRide{FromStop: int(from), ToStop: int(to), Remaining: wire.Counts{}, Fares: map[string]wire.Fare{}}
	remaining := counts.Pair(trip, from, to)
	for i, class := range trip.Consist.Classes {
		ride.Remaining[class.Name] = remaining.Of(rail.Class(i))
		if fare, ok := tt.Fare(trip, rail.Class(i), from, to); ok {
			ride.Fares[class.Name] = wireFare(fare)
		}
	}
	return ride
}
