package replica

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"weak"

	"github.com/seatgrid/seatgrid/compute"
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

// Survey asks nodes about their copies. With an error, it holds what the other nodes said.
func (r *Replica) Survey(ctx context.Context, nodes []grid.Address, window *importer.Window, most int) (Survey, error) {
	request := surveyRequest{Source: r.Source.Number, Window: window, Most: most}
	replies, failures := make([]surveyReply, len(nodes)), make([]error, len(nodes))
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

func (s Set) serveSurvey(_ context.Context, payload []byte) ([]byte, error) {
	var request surveyRequest
	if err := json.Unmarshal(payload, &request); err != nil || int(request.Source) >= len(s) || request.Most < 0 {
		return nil, errors.New("malformed survey")
	}
	return json.Marshal(s[request.Source].survey(request))
}

func (r *Replica) survey(request surveyRequest) surveyReply {
	reply, railway := surveyReply{}, r.config.Railway()
	if railway == nil {
		return reply
	}
	r.expected.mu.Lock()
	defer r.expected.mu.Unlock()
	if request.Window != nil {
		r.expected.prepare(railway, r.Source.Number, request.Window.First)
	}
	ended := expiry{railway, r.config.Now()}
	for p := range grid.Partition(grid.Partitions) {
		// The lock is taken for each partition, so that changes never wait long.
		r.shelf.View(func(copies *grid.Copies) {
			c := &copies[p]
			if !c.Warm() || c.Position.Part != 0 {
				return
			}
			var missing []rail.RunID
			if request.Window != nil {
				missing = r.expected.missing(p, c)
			}
			if found := surveyCopy(c, missing, ended, request.Most); found.BadRuns > 0 || found.NoEdition {
				reply[p] = found
			}
		})
	}
	return reply
}

// surveyCopy passes over runs that have ended, for which it is too late to correct anything.
func surveyCopy(c *grid.Copy, missing []rail.RunID, ended expiry, most int) Survey {
	found := Survey{NoEdition: c.Edition.Version == 0}
	bad := map[rail.RunID]bool{}
	note := func(list *[]rail.RunID, run rail.RunID) {
		bad[run] = true
		if len(*list) < most {
			*list = append(*list, run)
		}
	}
	for _, run := range missing {
		if !ended.run(run) {
			note(&found.Missing, run)
		}
	}
	for run, how := range Runs(c).Irregular() {
		if ended.run(run) {
			continue
		}
		found.OverlappingSeats += how.OverlappingSeats
		if how.OverlappingSeats > 0 {
			note(&found.Overlapping, run)
		}
		if how.Outside {
			note(&found.Unplaced, run)
		}
	}
	found.BadRuns = len(bad)
	return found
}

// expectedRuns finds the runs that the timetable has and a copy lacks. Looking each one up is too
// slow for every status, so a partition's result is kept until a run comes or goes.
type expectedRuns struct {
	mu         sync.Mutex
	railway    *compute.Railway
	first      rail.Date
	partitions [grid.Partitions]expectedPartition
}

type expectedPartition struct {
	runs []rail.RunID
	// missing was found in this table at this revision. The table is held weakly, as its copy may be dropped.
	table    weak.Pointer[compute.Runs]
	revision uint64
	missing  []rail.RunID
}

func (e *expectedRuns) prepare(railway *compute.Railway, source rail.Source, first rail.Date) {
	if e.railway == railway && e.first == first {
		return
	}
	e.railway, e.first, e.partitions = railway, first, [grid.Partitions]expectedPartition{}
	for run, trip := range railway.Runs(first, railway.Edition.LastDay) {
		if trip.Source == source {
			partition := &e.partitions[compute.Hash(run).Partition()]
			partition.runs = append(partition.runs, run)
		}
	}
}

func (e *expectedRuns) missing(p grid.Partition, c *grid.Copy) []rail.RunID {
	want := e.railway.Edition
	if c.Edition.Version != want.Version || c.Edition.LastDay < want.LastDay {
		return nil // an import or a new day has reached only one of the two
	}
	partition, runs := &e.partitions[p], Runs(c)
	if partition.table.Value() == runs && partition.revision == runs.Revision() {
		return partition.missing
	}
	partition.table, partition.revision, partition.missing = weak.Make(runs), runs.Revision(), nil
	for _, run := range partition.runs {
		if trip, _ := e.railway.Run(run); !runs.Has(run, trip) {
			partition.missing = append(partition.missing, run)
		}
	}
	return partition.missing
}
