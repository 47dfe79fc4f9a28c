package main

import (
	"encoding/json"

	"github.com/seatgrid/seatgrid/internal/simulate"
	"github.com/seatgrid/seatgrid/timetable"
)

type leg struct {
	TripID      string         `json:"trip_id"`
	ServiceDate string         `json:"service_date"`
	FromStop    timetable.Stop `json:"from_stop"`
	ToStop      timetable.Stop `json:"to_stop"`
	Class       string         `json:"class"`
}

// order asks for a seat for a passenger who holds no ticket.
func (r *railway) order(l leg) request {
	document, name := simulate.Passenger(r.passengers() + r.random.IntN(1<<26))
	return request{path: "/v1/orders", key: r.key, body: must(json.Marshal(struct {
		Legs       []leg       `json:"legs"`
		Passengers []passenger `json:"passengers"`
	}{[]leg{l}, []passenger{{document.Type, document.Number, name}}}))}
}
