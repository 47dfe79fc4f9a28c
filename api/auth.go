package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/internal/state"
)

// caller returns the live API key that a request carries.
func (s *Server) caller(c *gin.Context) (state.Key, bool) {
	scheme, secret, _ := strings.Cut(c.Request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return state.Key{}, false
	}
	return s.config.Key(c.Request.Context(), state.HashKey(strings.TrimSpace(secret)))
}

// authorize lets a request through if roles is nil, or if its key has one of them or is an ops key.
// It also holds every key but an ops key to its rate limit.
func (s *Server) authorize(c *gin.Context, roles []state.Role) error {
	if roles == nil {
		return nil
	}
	if !s.config.AllowPlainHTTP && crossedInTheClear(c.Request) {
		return problem(http.StatusForbidden, "forbidden",
			"this call needs a key, and came over a public network without TLS; use HTTPS, or start the node with --allow-plain-http")
	}
	key, ok := s.caller(c)
	switch {
	case !ok:
		c.Header("WWW-Authenticate", "Bearer")
		return problem(http.StatusUnauthorized, "unauthorized",
			"send a live API key as `Authorization: Bearer KEY`; `seatgrid keys add` makes one")
	case key.Role != state.RoleOps && !slices.Contains(roles, key.Role):
		return problem(http.StatusForbidden, "forbidden", fmt.Sprintf("this call needs a key of role %s, and this one's is %s", roles[0], key.Role))
	case key.Role != state.RoleOps:
		return s.limitKey(&key)
	}
	return nil
}
