package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seatgrid/seatgrid/compute"
	"github.com/seatgrid/seatgrid/grid"
	"github.com/seatgrid/seatgrid/index"
	"github.com/seatgrid/seatgrid/internal/clock"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/timetable"
)

const (
	defaultMaxStaleness = 15 * time.Second
	// editionPatience bounds the wait for a timetable that the grid has already switched to.
	editionPatience = 5 * time.Second
)

// work is the buffers of one request.
type work struct {
	count  compute.Count
	lookup index.Lookup
	rides  []timetable.Ride
	body   []byte
}

var workPool = sync.Pool{New: func() any { return new(work) }}

func getWork() *work { return workPool.Get().(*work) }

func (w *work) release() { workPool.Put(w) }

// query names the rides between two places on a date.
type query struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Date  string `json:"date"`
	Class string `json:"class"`
	Train string `json:"train"`
}

// parameters is what the URL of a read may carry.
type parameters struct {
	query
	consistent   bool
	after        []rail.Position
	maxStaleness time.Duration
}

// parse walks the query string itself, because url.Values would cost more than the count.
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
			p.From = value
		case "to":
			p.To = value
		case "date":
			p.Date = value
		case "class":
			p.Class = value
		case "train":
			p.Train = value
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

func (p *parameters) waitFor(source int, position rail.Position) {
	for len(p.after) <= source {
		p.after = append(p.after, rail.Position{})
	}
	p.after[source] = p.after[source].Later(position)
}

// reading is the circumstances of one attempt at an answer.
type reading struct {
	*edition
	now   rail.Instant
	fresh grid.Freshness
}

func (s *Server) reading(p *parameters) (reading, error) {
	r := reading{edition: s.edition.Load(), now: s.config.Now(), fresh: grid.Freshness{After: p.after}}
	if r.edition == nil {
		return r, unavailable("there is no timetable yet; run `seatgrid import`")
	}
	r.fresh.Edition = r.Edition
	if !s.scratch() {
		r.fresh.Oldest = clock.Now().Add(-p.maxStaleness)
		if p.consistent {
			r.fresh.Latest = s.latest
		}
	}
	return r, nil
}

func (s *Server) latest(ctx context.Context, source rail.Source) (rail.Position, error) {
	position, err := s.barriers[source].Position(ctx)
	return position, err
}

// read runs attempt on the current timetable, and again if a newer one could change the outcome.
func (s *Server) read(ctx context.Context, p *parameters, attempt func(reading) error) error {
	for {
		r, err := s.reading(p)
		if err == nil {
			if err = attempt(r); err == nil {
				return nil
			}
		}
		if !errors.Is(err, grid.ErrOutdated) && (!p.consistent || r.edition != nil && s.problemOf(err).Status >= http.StatusInternalServerError) {
			return err
		}
		waiting, cancel := context.WithTimeout(ctx, editionPatience)
		refreshed := s.config.Refresh(waiting) == nil
		if cancel(); !refreshed || s.edition.Load() == r.edition {
			return err
		}
	}
}

// appendStamp opens an answer with how fresh it is.
func (s *Server) appendStamp(b []byte, stamp *grid.Stamp) []byte {
	asOf := s.asOf(stamp)
	b = appendLocalTime(append(b, `{"as_of":"`...), rail.Instant(asOf/1e6))
	millis := asOf % 1e6 / 1e3
	b = append(b, '.', '0'+byte(millis/100), '0'+byte(millis/10%10), '0'+byte(millis%10))
	return append(appendToken(append(b, `Z","position":"`...), &stamp.Positions), '"')
}

// asOf returns an answer's as_of in Unix microseconds. That of a scratch grid is the moment it stands at.
func (s *Server) asOf(stamp *grid.Stamp) int64 {
	if s.scratch() {
		return stamp.Positions.Oldest().Time
	}
	return s.config.Cluster.Clock.TimeOf(stamp.AsOf).UnixMicro()
}

func appendToken(b []byte, positions *grid.Positions) []byte {
	start := len(b)
	for source := range positions {
		if positions[source].Time != 0 {
			b = rail.AppendToken(b, start, rail.Source(source), positions[source])
		}
	}
	return b
}
