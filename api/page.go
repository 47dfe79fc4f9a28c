package api

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/web"
)

func (s *Server) pageRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/", handle: servePageFile},
		{method: http.MethodGet, path: "/assets/*file", handle: servePageFile},
	}
}

func servePageFile(c *gin.Context) error {
	name := web.Index
	if asset, ok := c.Params.Get("file"); ok {
		name = strings.TrimPrefix(asset, "/")
	}
	if !web.ServeFile(c.Writer, c.Request, name) {
		return problem(http.StatusNotFound, "no_such_call", "the web page has no such file; it starts at /")
	}
	return nil
}
