package api

import (
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/seatgrid/seatgrid/internal/pace"
)

type requestMetrics struct {
	seconds  *prometheus.HistogramVec
	failures *prometheus.CounterVec
	// log takes the errors that callers are not shown. It is throttled, so that an outage cannot fill it.
	log pace.FailureLog
}

func newRequestMetrics(registry prometheus.Registerer, log *slog.Logger) *requestMetrics {
	return &requestMetrics{
		seconds: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Name: "seatgrid_http_request_seconds", Help: "Time spent on requests.", Buckets: prometheus.ExponentialBuckets(25e-6, 4, 10),
		}, []string{"route"}),
		failures: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "seatgrid_http_failures_total", Help: "Replies with a 4xx or 5xx status.",
		}, []string{"route", "status"}),
		log: pace.FailureLog{Log: log, Every: 5 * time.Second},
	}
}

// observer returns the function that records a route's replies. It labels them by
// the route's pattern, so no part of a request reaches a label.
func (m *requestMetrics) observer(route string) func(status int, took time.Duration) {
	seconds := m.seconds.WithLabelValues(route)
	return func(status int, took time.Duration) {
		seconds.Observe(took.Seconds())
		if status >= http.StatusBadRequest {
			m.failures.WithLabelValues(route, strconv.Itoa(status)).Inc()
		}
	}
}

func (s *Server) registerGauges() {
	promauto.With(s.config.Metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: "seatgrid_watchers", Help: "Open watch streams."},
		func() float64 { return float64(s.watchers.Len()) })
}

func (s *Server) metrics(c *gin.Context) error {
	promhttp.HandlerFor(s.config.Metrics, promhttp.HandlerOpts{}).ServeHTTP(c.Writer, c.Request)
	return nil
}
