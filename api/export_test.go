package api

import (
	"slices"

	"github.com/gin-gonic/gin"
)

// Calls returns every route that gin has, apart from the web page's.
func (s *Server) Calls() gin.RoutesInfo {
	return slices.DeleteFunc(s.engine.Routes(), func(r gin.RouteInfo) bool {
		return slices.ContainsFunc(s.pageRoutes(), func(page route) bool { return page.method == r.Method && page.path == r.Path })
	})
}

// Watchers counts the open watch streams.
func (s *Server) Watchers() int { return s.watchers.Len() }
