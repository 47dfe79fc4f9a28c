package api

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// inspect says where a run lives in the grid. It demands no freshness, because an operator needs it
// most while the run's copies cannot answer queries.
func (s *Server) inspect(c *gin.Context) error {
	current := s.loaded.Load()
	if current == nil {
		return unavailable("there is no timetable yet; run `seatgrid import`")
	}
	train := strings.TrimSpace(c.Query("train"))
	if train == "" {
		return badRequest("train: give a train's number or a trip id")
	}
	day, err := rail.ParseDate(c.Query("date"))
	if err != nil {
		return badRequest("date: " + err.Error())
	}
	run, trip, err := runOfTrain(current.Timetable, train, day)
	if err != nil {
		return err
	}

	key := compute.Key(run)
	found := s.config.Grid.Inspect(c.Request.Context(), trip.Source, key)
	reply := wire.Inspection{
		TripID: trip.ID, Train: trip.Train, ServiceDate: day.String(), Source: int(trip.Source) + 1,
		Partition: int(found.Partition), Owners: []string{}, Copies: []wire.InspectedCopy{},
		Key: hex.EncodeToString([]byte(key)), Entry: hex.EncodeToString(found.Entry),
	}
	for _, owner := range found.Owners {
		reply.Owners = append(reply.Owners, string(owner))
	}
	for _, nodeCopy := range found.Copies {
		reply.Copies = append(reply.Copies, describeCopy(trip.Source, nodeCopy))
	}
	if found.EntryErr != nil {
		reply.EntryError = found.EntryErr.Error()
	}
	return sendReply(c, http.StatusOK, &reply)
}

// runOfTrain finds a day's run by its trip id or, failing that, by its train's number.
func runOfTrain(tt *timetable.Timetable, name string, day rail.Date) (rail.RunID, *timetable.Trip, error) {
	if run, trip, runs := tt.FindRun(name, day); runs {
		return run, trip, nil
	}
	var (
		foundRun  rail.RunID
		foundTrip *timetable.Trip
		tripIDs   []string
	)
	for run, trip := range tt.Runs(day, day) {
		if run.Date() == day && trip.IsCalled(name) {
			foundRun, foundTrip = run, trip
			tripIDs = append(tripIDs, trip.ID)
		}
	}
	switch len(tripIDs) {
	case 0:
		return 0, nil, problem(http.StatusNotFound, "no_such_run", fmt.Sprintf("train %.80q does not run on %s", name, day))
	case 1:
		return foundRun, foundTrip, nil
	}
	slices.Sort(tripIDs)
	const mostNamed = 20
	ambiguous := badRequest(fmt.Sprintf("train %.80q has %d runs on %s; give a trip id: ", name, len(tripIDs), day))
	ambiguous.Candidates = tripIDs[:min(len(tripIDs), mostNamed)]
	ambiguous.Detail += strings.Join(ambiguous.Candidates, ", ")
	return 0, nil, ambiguous
}

func describeCopy(source rail.Source, c grid.NodeCopy) wire.InspectedCopy {
	described := wire.InspectedCopy{Node: string(c.Node)}
	switch {
	case c.Err != nil:
		described.State = "unreachable"
		described.Detail = c.Err.Error()
	case c.Fault != "":
		described.State = "faulted"
		described.Detail = c.Fault
	case !c.Present:
		described.State = "absent"
	case c.Detached:
		described.State = "detached"
	case c.Age == nil:
		described.State = "unproven"
	default:
		described.State = "following"
	}
	if c.Present {
		described.Position = wire.Position(c.Position.Token(source))
	}
	if c.Age != nil {
		described.LagSeconds = c.Age.Round(time.Millisecond).Seconds()
	}
	return described
}
