package api

// UseSettings replaces the settings that the server was made with, for the requests that follow.
// MaxWatchers and TrustedProxy belong to one node, and stay as they were.
func (s *Server) UseSettings(settings Settings) { s.settings.Store(&settings) }

// Suspend makes the server answer 503 with a reason, until it is called with none. The calls that
// operators and supervisors need go on.
func (s *Server) Suspend(reason string) {
	if reason == "" {
		s.suspended.Store(nil)
		return
	}
	s.suspended.Store(&reason)
}

// checkSuspended returns the problem to answer with while the server is suspended.
func (s *Server) checkSuspended() error {
	if reason := s.suspended.Load(); reason != nil {
		return unavailable(*reason)
	}
	return nil
}
