package api

func (s *Server) openAPIRoutes() []route { return nil }
