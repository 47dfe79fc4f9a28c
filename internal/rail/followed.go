package rail

// FollowedDatabase is a row of seatgrid.followed_databases: how far one source has come with one of
// the railway's own databases.
type FollowedDatabase struct {
	Name string
	// Trains are the globs of the trains that it sells. LoadedTrains are those of the last mapping
	// whose load was completed, and are empty until the first one is.
	Trains, LoadedTrains []string
	// Complete is the position of a mark in the source. The source has every commit that the followed
	// database had finished when that mark was made.
	Complete Position
	// Edition is the timetable under which the rows that could not be placed were last tried.
	Edition Edition
	// Fault says why Complete is not advancing, if that is known.
	Fault string
}

// MayBeFollowed reports whether an id is in the range that followed tickets get theirs from. A
// program that writes seatgrid.tickets may have chosen such an id too.
func (id TicketID) MayBeFollowed() bool { return id>>52 == 1 }

// Marked returns the status of a followed ticket, given the railway's status s and the last step
// that a gate or pickup has recorded, which may be zero. The later step counts, and no mark revives
// a ticket that has ended.
func (s Status) Marked(mark Status) Status {
	if s >= Held && s < mark && mark <= Exited {
		return mark
	}
	return s
}

// UnplacedClaim returns what stands for a followed row that cannot be placed, on a run that it may
// belong to. It is live on a seat that no train has, and the run's counts are not exact while it
// exists. Its leg tells it from an unreadable row of seatgrid.tickets, which claims the first.
func UnplacedClaim(run RunID) Ticket {
	return Ticket{Run: run, Seat: MaxSeats, From: 2, To: 3, Status: Unreadable}
}
