package client

import "github.com/seatgrid/seatgrid/api/wire"

// Freshness and errors.
type (
	// Position is a point in the change stream. It can be handed to another client.
	Position = wire.Position
	// Stamp says how fresh an answer is.
	Stamp = wire.Stamp
	// Problem is a node's refusal. A *Problem is an error.
	Problem = wire.Problem
)

// Seats and journeys.
type (
	// Query names the rides between two places. Date, Class and Train may be empty.
	Query = wire.Query
	// Ride is a run from one stop to a later one.
	Ride = wire.Ride
	// Row is a ride with its seats.
	Row = wire.Row
	// Availability answers a query.
	Availability = wire.Availability
	// Leg is one ride of a journey, with the class to buy.
	Leg = wire.Leg
	// Journey is a way to travel.
	Journey = wire.Journey
	// Alternative is another way onto a sold-out ride.
	Alternative = wire.Alternative
	// Journeys answers a JourneyQuery.
	Journeys = wire.Journeys
)

// The timetable.
type (
	// Place is a station or a city.
	Place = wire.Place
	// Timetable describes what is on sale.
	Timetable = wire.Timetable
	// Run is a trip on its service day.
	Run = wire.Run
	// Stop is one call of a run at a station.
	Stop = wire.RunStop
	// RunRide is the seats and fares between two stops of a run, by class.
	RunRide = wire.RunRide
)

// Tickets and gates.
type (
	// Document is a passenger's identity document. The default type is resident.
	Document = wire.Document
	// TicketID is unique across the cluster.
	TicketID = wire.TicketID
	// Ticket is a seat on a ride. Lookups and gate checks leave out its Fare and Name.
	Ticket = wire.Ticket
	// Tickets is a passenger's live tickets, in order of departure.
	Tickets = wire.Tickets
	// Direction is the way through a gate.
	Direction = wire.Direction
	// GateCheck is one passenger at one gate.
	GateCheck = wire.GateCheck
	// Verdict says whether a gate opens.
	Verdict = wire.Verdict
)

// The directions.
const (
	Entry = wire.Entry
	Exit  = wire.Exit
)

// Orders.
type (
	// OrderID is unique across the cluster.
	OrderID = wire.OrderID
	// OrderLeg is a ride to buy.
	OrderLeg = wire.OrderLeg
	// Passenger is someone to buy for.
	Passenger = wire.Passenger
	// NewOrder asks for a seat on every leg for every passenger.
	NewOrder = wire.NewOrder
	// Order is an order as it now stands.
	Order = wire.Order
	// OrderTicket is one ticket of an order.
	OrderTicket = wire.OrderTicket
	// Change asks for another ride in place of a ticket's. Fields left empty stay as they were.
	Change = wire.Change
)

// Operating a cluster.
type (
	// Status is the state of the cluster, as one node sees it.
	Status = wire.Status
	// NodeStatus is one node.
	NodeStatus = wire.NodeStatus
	// Trouble is one thing that is wrong with the cluster, and what to do about it.
	Trouble = wire.Trouble
	// SourceStatus is one ticket database and its change stream.
	SourceStatus = wire.SourceStatus
	// SellingStatus is the work that waits for the allocator of one source.
	SellingStatus = wire.SellingStatus
	// FollowedStatus is one of the railway's own databases, and its follower.
	FollowedStatus = wire.FollowedStatus
	// Disagreement is a flag that a node was given, and that the cluster uses another value for.
	Disagreement = wire.Disagreement
	// Audit is the outcome of a verify or a replay.
	Audit = wire.Audit
	// Checkpoint is the point that one source's copies were rebuilt from.
	Checkpoint = wire.Checkpoint
	// Difference is one run or ticket in which a copy was wrong or, with no Node, Postgres itself.
	Difference = wire.Difference
)
