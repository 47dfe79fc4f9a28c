package wire

import "strconv"

// These three are written by hand because the generator would make them aliases, which the compiler
// cannot tell from any other string or number.
type (
	// Position is a point in the change stream. It can be handed to another client.
	Position string
	// TicketID is unique across the cluster.
	TicketID int64
	// OrderID is unique across the cluster.
	OrderID string
)

// Text returns the id in decimal. Replies carry it beside the number, which JavaScript may round.
func (id TicketID) Text() TicketIDText { return strconv.FormatInt(int64(id), 10) }

// Error returns the problem's detail.
func (p *Problem) Error() string { return p.Detail }

// In returns the ride as a leg to buy in a class.
func (r Ride) In(class string) OrderLeg {
	return OrderLeg{TripID: r.TripID, ServiceDate: r.ServiceDate, FromStop: r.FromStop, ToStop: r.ToStop, Class: class}
}

// MaxDifferences bounds how many differences an Audit names.
const MaxDifferences = 100

// Add counts differences, and names as many as there is room for.
func (a *Audit) Add(count int, named ...Difference) {
	a.Differing += count
	room := MaxDifferences - len(a.Differences)
	a.Differences = append(a.Differences, named[:min(len(named), room)]...)
}

// SetTicket names the ticket that differs, as a number and as text.
func (d *Difference) SetTicket(id TicketID) {
	d.Ticket = id
	d.TicketText = id.Text()
}
