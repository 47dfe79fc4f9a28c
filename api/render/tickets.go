package render

import (
	"strconv"

	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/rail"
)

// AppendTickets writes the array of a lookup's tickets.
func (t *Text) AppendTickets(b []byte, tickets []index.Ticket) []byte {
	b = append(b, '[')
	for i := range tickets {
		b = t.appendTicket(AppendComma(b), &tickets[i])
	}
	return append(b, ']')
}

func (t *Text) appendTicket(b []byte, ticket *index.Ticket) []byte {
	ride := &ticket.Ride
	consist := t.consistOf(ride)
	b = t.AppendRide(b, ride)
	b = append(b, `,"id":`...)
	b = strconv.AppendInt(b, int64(ticket.ID), 10)
	// The id is repeated as text, because JavaScript rounds numbers above 2^53.
	b = append(b, `,"id_text":"`...)
	b = strconv.AppendInt(b, int64(ticket.ID), 10)
	b = append(b, `","status":"`...)
	b = append(b, ticket.Status.String()...)
	if status := ticket.TrainStatus(); status != "" {
		b = append(b, `","train_status":"`...)
		b = append(b, status...)
	}
	b = append(b, `","from_name":"`...)
	b = append(b, t.stations[ride.FromStation].name...)
	b = append(b, `","to_name":"`...)
	b = append(b, t.stations[ride.ToStation].name...)
	b = append(b, `","class":"`...)
	place := consist.Locate(ticket.Seat)
	if ticket.Seat != rail.NoSeat {
		b = append(b, consist.names[place.Class]...)
	}
	if ticket.Status == rail.Displaced {
		return append(b, `","coach":null,"seat":null}`...)
	}
	b = place.AppendJSON(append(b, `",`...))
	b = append(b, `,"label":"`...)
	b = append(b, consist.labels()[ticket.Seat]...)
	return append(b, `"}`...)
}
