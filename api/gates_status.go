package api

import "github.com/seatgrid/seatgrid/internal/rail"

// LockedRun returns a run whose gate checks or pickups on this node have just failed on a row lock.
func (s *Server) LockedRun() (run rail.RunID, found bool) { return s.gates.LockedRun() }
