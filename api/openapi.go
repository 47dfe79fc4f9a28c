package api

import (
	_ "embed"
	"net/http"

	"github.com/gin-gonic/gin"
)

//go:embed openapi.yaml
var openAPI []byte

func (s *Server) openAPIRoutes() []route {
	return []route{{method: http.MethodGet, path: "/openapi.yaml", handle: func(c *gin.Context) error {
		c.Data(http.StatusOK, "application/yaml", openAPI)
		return nil
	}}}
}
