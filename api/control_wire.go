package api

import (
	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/control"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

// convertList converts a list that may be absent.
func convertList[From, To any](list *[]From, convert func(From) To) *[]To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(*list))
	for i, item := range *list {
		converted[i] = convert(item)
	}
	return &converted
}

func patchIn(p *wire.RunPatch) control.Patch {
	return control.Patch{
		Status:       control.Status(p.Status),
		Delays:       convertList(p.Delays, func(d wire.Delay) control.Delay { return control.Delay{Stop: d.Stop, Minutes: d.Minutes} }),
		SkippedStops: p.SkippedStops,
		Closed:       convertList(p.Closed, func(c wire.Closure) control.Closure { return control.Closure(c) }),
		Consist:      p.Consist,
	}
}

func wirePatch(p *control.Patch) *wire.RunPatch {
	if p == nil {
		return nil
	}
	return &wire.RunPatch{
		Status:       string(p.Status),
		Delays:       convertList(p.Delays, func(d control.Delay) wire.Delay { return wire.Delay{Stop: d.Stop, Minutes: d.Minutes} }),
		SkippedStops: p.SkippedStops,
		Closed:       convertList(p.Closed, func(c control.Closure) wire.Closure { return wire.Closure(c) }),
		Consist:      p.Consist,
	}
}

func wirePatchResult(result *control.Result) (reply wire.RunPatchResult) {
	reply.Affected, reply.AffectedText = wireTicketIDs(result.Affected)
	reply.Reseated, reply.ReseatedText = wireTicketIDs(result.Reseated)
	reply.Displaced, reply.DisplacedText = wireTicketIDs(result.Displaced)
	reply.Released, reply.ReleasedText = wireTicketIDs(result.Released)
	reply.WithoutSeat, reply.WithoutSeatText = wireTicketIDs(result.WithoutSeat)
	return reply
}

func wireTicketIDs(tickets []rail.TicketID) (ids []wire.TicketID, texts []wire.TicketIDText) {
	for _, ticket := range tickets {
		id := wire.TicketID(ticket)
		ids = append(ids, id)
		texts = append(texts, id.Text())
	}
	return ids, texts
}

// wireLogEntry gives the run the trip_id that it has now, or none if the timetable has dropped it.
func wireLogEntry(tt *timetable.Timetable, entry *control.Entry) wire.RunLogEntry {
	line := wire.RunLogEntry{At: entry.At.UTC(), By: entry.By, Reason: entry.Reason, Change: wirePatch(entry.Details.Change)}
	if entry.Run != 0 {
		line.ServiceDate = entry.Run.Date().String()
	}
	if trip, runs := tt.Run(entry.Run); runs {
		line.TripID = trip.ID
	}
	if override := entry.Details.Override; override != nil {
		line.Override = &wire.LoggedOverride{Station: override.Station, Direction: wire.Direction(override.Direction), Refusal: override.Refusal}
		if override.Ticket != 0 {
			line.Override.TicketText = wire.TicketID(override.Ticket).Text()
		}
	}
	return line
}
