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

// UnplacedClaim returns what stands for a row that cannot be placed on its run. It is live on a seat
// that no train has, so the run's counts say that they are not exact for as long as it exists.
func UnplacedClaim(id TicketID, run RunID) Ticket {
	return Ticket{ID: id, Run: run, Seat: MaxSeats, From: 1, To: 2, Status: Unreadable}
}
