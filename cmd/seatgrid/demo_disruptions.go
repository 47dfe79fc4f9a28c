package main

import (
	"context"
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/internal/control"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// The demo disrupts two early trains from Beijing to Shanghai, so that they are near the top of its first query.
const (
	demoLateTrain      = "G3"
	demoLateMinutes    = 45
	demoCancelledTrain = "G5"
)

// disruptDemo delays one run of a day and cancels another, as an operator would. It returns a sentence that says so.
func disruptDemo(ctx context.Context, cluster *source.Cluster, day rail.Date) (string, error) {
	catalog, err := importer.New(cluster).Catalog(ctx, nil)
	if err != nil {
		return "", err
	}
	for _, change := range []struct {
		tripID, reason string
		patch          control.Patch
	}{
		{demoLateTrain, "a made-up signal fault", control.Patch{Delays: &[]control.Delay{{Stop: 1, Minutes: demoLateMinutes}}}},
		{demoCancelledTrain, "a made-up fault on the train", control.Patch{Status: control.Cancelled}},
	} {
		run, trip, runs := catalog.Timetable.FindRun(change.tripID, day)
		if !runs {
			return "", fmt.Errorf("the sample network has no train %s on %s", change.tripID, day)
		}
		if _, err := control.Change(ctx, cluster, control.Request{
			Run: run, Trip: trip, Version: catalog.Version, Patch: change.patch,
			Author: control.Author{Key: "demo", Reason: change.reason}, Now: rail.InstantOf(time.Now()),
		}); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("On %s, train %s from Beijing is %d minutes late, and %s is cancelled.", day, demoLateTrain, demoLateMinutes, demoCancelledTrain), nil
}
