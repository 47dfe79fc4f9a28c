package replica

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/grid/rpc"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// Survey is what the copies know of rows that Postgres would normally have refused. It costs no
// query, and tells where in the tables to look for them.
type Survey struct {
	// OverlappingSeats counts the seats that have two live tickets on some leg.
	OverlappingSeats int
	// BadRuns counts the runs that are in any of the lists below, which may have been cut short.
	BadRuns int
	// Overlapping runs have such a seat, and Unplaced ones have a ticket that fits none of their seats.
	Overlapping, Unplaced []rail.RunID
	// Missing runs are in the timetable, and absent from the source or there in another shape.
	Missing []rail.RunID
	// NoEdition is set if the source follows no version of the timetable, though there is one.
	NoEdition bool
}

type surveyRequest struct {
	Source rail.Source
	// Window is the days in which to look for missing runs. With none, they are not looked for.
	Window *importer.Window
	// Most bounds each list, for each partition.
	Most int
}

// surveyReply leaves out the partitions in which all is well.
type surveyReply map[grid.Partition]Survey

// Survey asks nodes about their copies, and lists at most so many runs of each kind. It looks for
// missing runs only if it is given a window. If some nodes fail, it also returns what the others said.
func (r *Replica) Survey(ctx context.Context, nodes []grid.Address, window *importer.Window, most int) (Survey, error) {
	request := surveyRequest{Source: r.Source.Number, Window: window, Most: most}
	replies := make([]surveyReply, len(nodes))
	failures := make([]error, len(nodes))
	var calls sync.WaitGroup
	for i, node := range nodes {
		calls.Go(func() {
			replies[i], failures[i] = rpc.CallJSON[surveyReply](ctx, r.config.Grid, node, rpc.MethodSurvey, request)
		})
	}
	calls.Wait()
	var (
		total   Survey
		counted grid.PartitionSet
	)
	for _, reply := range replies {
		for p, part := range reply {
			if !counted.Has(p) { // each partition has several copies
				counted.Add(p)
				total.add(part)
			}
		}
	}
	for _, runs := range []*[]rail.RunID{&total.Overlapping, &total.Unplaced, &total.Missing} {
		slices.Sort(*runs)
		*runs = (*runs)[:min(len(*runs), most)]
	}
	return total, errors.Join(failures...)
}

func (s *Survey) add(part Survey) {
	s.OverlappingSeats += part.OverlappingSeats
	s.BadRuns += part.BadRuns
	s.Overlapping = append(s.Overlapping, part.Overlapping...)
	s.Unplaced = append(s.Unplaced, part.Unplaced...)
	s.Missing = append(s.Missing, part.Missing...)
	s.NoEdition = s.NoEdition || part.NoEdition
}

func (s Set) serveSurvey(_ context.Context, request surveyRequest) (surveyReply, error) {
	r, err := s.of(request.Source)
	if err != nil {
		return nil, err
	}
	if request.Most < 0 {
		return nil, errors.New("malformed survey")
	}
	return r.survey(request), nil
}

// survey looks through this node's own copies.
func (r *Replica) survey(request surveyRequest) surveyReply {
	reply := surveyReply{}
	railway := r.config.Railway()
	if railway == nil {
		return reply
	}
	r.expected.mu.Lock()
	defer r.expected.mu.Unlock()
	if request.Window != nil {
		r.expected.prepare(railway, r.Source.Number, request.Window.First)
	}
	ended := expiry{railway: railway, by: r.config.Now()}
	soldElsewhere := func(run rail.RunID) bool { return railway.SoldElsewhere(r.config.Grid, run) }
	for p := range grid.Partition(grid.Partitions) {
		// The lock is taken for each partition, so that changes never wait long.
		r.copies.Scan(func(copies *grid.Copies) {
			c := &copies[p]
			if !c.Warm() || c.Position.Part != 0 {
				return
			}
			var missing []rail.RunID
			if request.Window != nil {
				missing = r.expected.missing(p, c)
			}
			found := surveyCopy(c, missing, ended, soldElsewhere, request.Most)
			if found.BadRuns > 0 || found.OverlappingSeats > 0 || found.NoEdition {
				reply[p] = found
			}
		})
	}
	return reply
}

// surveyCopy passes over runs that have ended, for which it is too late to correct anything. An overlap on
// a train that is sold elsewhere is counted, but is no fault of our tables: `follow problems` names it.
func surveyCopy(c *grid.Copy, missing []rail.RunID, ended expiry, soldElsewhere func(rail.RunID) bool, most int) Survey {
	found := Survey{NoEdition: c.Edition.Version == 0}
	bad := map[rail.RunID]bool{}
	note := func(list *[]rail.RunID, run rail.RunID) {
		bad[run] = true
		if len(*list) < most {
			*list = append(*list, run)
		}
	}
	for _, run := range missing {
		if !ended.runEnded(run) {
			note(&found.Missing, run)
		}
	}
	for run, how := range Runs(c).Irregular() {
		if ended.runEnded(run) {
			continue
		}
		found.OverlappingSeats += how.OverlappingSeats
		if how.OverlappingSeats > 0 && !soldElsewhere(run) {
			note(&found.Overlapping, run)
		}
		if how.Outside {
			note(&found.Unplaced, run)
		}
	}
	found.BadRuns = len(bad)
	return found
}
