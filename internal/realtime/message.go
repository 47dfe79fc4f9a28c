package realtime

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/MobilityData/gtfs-realtime-bindings/golang/gtfs"
	"google.golang.org/protobuf/proto"

	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// MaxMessageBytes is the size of the largest message. One with every stop of 15,000 runs has about 5 MiB.
const MaxMessageBytes = 16 << 20

// maxLead is how far ahead of the railway's clock a message may be dated.
const maxLead = time.Hour

// examplesKept bounds Counts.Examples.
const examplesKept = 10

// tripDeleted is the reference's DELETED, which is newer than the bindings.
const tripDeleted gtfs.TripDescriptor_ScheduleRelationship = 7

// ErrBadMessage is wrapped by the error for a message that cannot be used at all.
var ErrBadMessage = errors.New("the message changes nothing")

// Reading is what one message says.
type Reading struct {
	// Time is when the message was made.
	Time rail.Instant
	// Complete says that the message replaces all earlier ones, and not only their word on the runs in Reports.
	Complete bool
	// Reports have no expiry yet. A zero report says that the run goes as timetabled.
	Reports map[rail.RunID]rail.FeedReport
	Counts
}

// Counts says what was passed over in a message.
type Counts struct {
	// UnknownTrips counts the updates for which the timetable has no run on sale.
	UnknownTrips int
	// InvalidTrips counts the updates whose dates or times cannot be right.
	InvalidTrips int
	// UnknownStops counts the entries for a stop that their trip lacks.
	UnknownStops int
	// Examples describes the first few of all these.
	Examples []string
}

func (c *Counts) example(update *gtfs.TripUpdate, cause error) {
	if len(c.Examples) < examplesKept {
		c.Examples = append(c.Examples, fmt.Sprintf("trip %q: %v", rail.Clip(update.GetTrip().GetTripId()), cause))
	}
}

// Read interprets a FeedMessage in protobuf. now is the railway's clock, which dates a message that has no timestamp.
func Read(catalog *importer.Catalog, data []byte, now rail.Instant) (*Reading, error) {
	var message gtfs.FeedMessage
	if err := (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, &message); err != nil {
		return nil, fmt.Errorf("%w, because it is not a whole GTFS-Realtime FeedMessage in protobuf: %w", ErrBadMessage, err)
	}
	header := message.GetHeader()
	if header.GetTimestamp() > uint64(now.Add(maxLead)) {
		return nil, fmt.Errorf("%w, because its timestamp, %d, is more than an hour ahead of the railway's clock, %d; give it in Unix seconds",
			ErrBadMessage, header.GetTimestamp(), now)
	}
	r := &Reading{Time: now, Complete: header.GetIncrementality() == gtfs.FeedHeader_FULL_DATASET, Reports: map[rail.RunID]rail.FeedReport{}}
	if header.GetTimestamp() != 0 {
		r.Time = rail.Instant(header.GetTimestamp())
	}
	for _, entity := range message.GetEntity() {
		if update := entity.GetTripUpdate(); update != nil {
			r.add(catalog, update, entity.GetIsDeleted())
		}
	}
	return r, nil
}

// add takes in one trip update. A withdrawn one takes back the feed's word on its run.
func (r *Reading) add(catalog *importer.Catalog, update *gtfs.TripUpdate, withdrawn bool) {
	run, err := findRun(catalog, update, r.Time)
	var report rail.FeedReport
	if err == nil && !withdrawn {
		report, err = r.report(run, update)
	}
	switch {
	case err == nil:
		r.Reports[run.id] = report
		return
	case errors.Is(err, errUnknownTrip):
		r.UnknownTrips++
	default:
		r.InvalidTrips++
	}
	r.example(update, err)
}

func (r *Reading) report(run datedTrip, update *gtfs.TripUpdate) (rail.FeedReport, error) {
	if kind := update.GetTrip().GetScheduleRelationship(); kind == gtfs.TripDescriptor_CANCELED || kind == tripDeleted {
		return rail.FeedReport{Cancelled: true}, nil
	}
	entries, unknown := run.placeEntries(update)
	for _, entry := range unknown {
		r.UnknownStops++
		r.example(update, fmt.Errorf("it has no stop %q with stop_sequence %d", rail.Clip(entry.GetStopId()), entry.GetStopSequence()))
	}
	delays, err := run.delays(update, entries)
	if err != nil {
		return rail.FeedReport{}, err
	}
	var report rail.FeedReport
	if slices.ContainsFunc(delays, func(d rail.StopDelay) bool { return d != rail.StopDelay{} }) {
		report.Delays = delays
	}
	for i, entry := range entries {
		if entry.GetScheduleRelationship() == gtfs.TripUpdate_StopTimeUpdate_SKIPPED {
			report.Skipped = append(report.Skipped, rail.Stop(i+1))
		}
	}
	return report, nil
}
