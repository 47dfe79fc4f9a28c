package api

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/api/wire"
	"github.com/seatgrid/seatgrid/internal/rail"
)

const defaultMaxStaleness = 15 * time.Second

// parameters is what the URL of a read may carry.
type parameters struct {
	query wire.Query
	// consistent asks for an answer that shows everything committed before the request.
	consistent bool
	// after has, by source, the positions that the answer must have reached. It may be short or empty.
	after []rail.Position
	// maxStaleness is how long ago a copy may last have been known to be current.
	maxStaleness time.Duration
}

// parse fills p from the URL. It walks the query string itself, because url.Values would cost more than the count.
func (s *Server) parse(c *gin.Context, p *parameters) error {
	p.maxStaleness = defaultMaxStaleness
	for rest := c.Request.URL.RawQuery; rest != ""; {
		var pair string
		pair, rest, _ = strings.Cut(rest, "&")
		name, value, _ := strings.Cut(pair, "=")
		value, err := url.QueryUnescape(value)
		if err != nil {
			return badRequest(fmt.Sprintf("parameter %.40q is not URL-encoded", name))
		}
		if value == "" {
			continue
		}
		switch name {
		case "from":
			p.query.From = value
		case "to":
			p.query.To = value
		case "date":
			p.query.Date = value
		case "class":
			p.query.Class = value
		case "train":
			p.query.Train = value
		case "consistent":
			if p.consistent, err = strconv.ParseBool(value); err != nil {
				return badRequest("consistent takes true or false")
			}
		case "max_staleness":
			if p.maxStaleness, err = time.ParseDuration(value); err != nil || p.maxStaleness <= 0 {
				return badRequest("max_staleness takes a duration above zero, such as 15s or 500ms")
			}
		case "after":
			if err := s.parseAfter(value, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseAfter makes p wait for the positions in a token that an earlier reply gave out.
func (s *Server) parseAfter(token string, p *parameters) error {
	positions, err := rail.ParseToken(token, len(s.barriers))
	if err != nil {
		return badRequest("after: " + err.Error())
	}
	for source, position := range positions {
		if position.Time > s.config.Cluster.Sources[source].LatestTime() {
			position.Time = 0 // given out before the journal's times were corrected; its LSN still holds
		}
		p.waitFor(source, position)
	}
	return nil
}

// waitFor makes the answer reach a position in a source, unless it must already reach a later one.
func (p *parameters) waitFor(source int, position rail.Position) {
	for len(p.after) <= source {
		p.after = append(p.after, rail.Position{})
	}
	p.after[source] = p.after[source].Later(position)
}
