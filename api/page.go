package api

func (s *Server) pageRoutes() []route { return nil }
