package realtime

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/seatgrid/seatgrid/internal/control"
	"github.com/seatgrid/seatgrid/internal/importer"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// messageLock lets one message at a time be stored, so that two cannot be mixed. It is taken in the first source.
var messageLock = source.Lock{Key: 0x73656174_00000072, Wait: 20 * time.Second, MaxHold: time.Minute}

// Outcome says what became of a message.
type Outcome string

// The outcomes.
const (
	Applied Outcome = "applied"
	// Expired is for a message that was too old when it arrived.
	Expired Outcome = "expired"
	// Superseded is for a message that is older than the one in force.
	Superseded Outcome = "superseded"
	// failed is only counted. The caller gets an error.
	failed Outcome = "failed"
)

// Result describes a message that could be read.
type Result struct {
	*Reading
	Outcome Outcome
	// Expires is the railway time from which the message no longer counts.
	Expires rail.Instant
}

// Service stores messages for a cluster. It is safe for concurrent use, also by several nodes.
type Service struct {
	cluster    *source.Cluster
	messages   *prometheus.CounterVec
	passedOver *prometheus.CounterVec
}

// NewService returns a service, whose metrics it registers.
func NewService(cluster *source.Cluster, metrics prometheus.Registerer) *Service {
	s := &Service{
		cluster: cluster,
		messages: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "seatgrid_realtime_messages_total", Help: "GTFS-Realtime messages that this node was sent or tried to fetch, by outcome.",
		}, []string{"outcome"}),
		passedOver: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "seatgrid_realtime_passed_over_total", Help: "Parts of those messages that could not be used, by cause.",
		}, []string{"cause"}),
	}
	metrics.MustRegister(s.messages, s.passedOver)
	return s
}

// Apply stores what a message says, unless it is older than maxAge at the railway time now, or older than the
// message in force. The error for a message that cannot be read wraps ErrBadMessage.
func (s *Service) Apply(ctx context.Context, catalog *importer.Catalog, message []byte, now rail.Instant, maxAge time.Duration) (Result, error) {
	result, err := s.apply(ctx, catalog, message, now, maxAge)
	if err != nil {
		s.messages.WithLabelValues(string(failed)).Inc()
		return Result{}, err
	}
	s.messages.WithLabelValues(string(result.Outcome)).Inc()
	s.passedOver.WithLabelValues("unknown_trip").Add(float64(result.UnknownTrips))
	s.passedOver.WithLabelValues("invalid_trip").Add(float64(result.InvalidTrips))
	s.passedOver.WithLabelValues("unknown_stop").Add(float64(result.UnknownStops))
	return result, nil
}

// Poll fetches a feed's message and applies it. A message that has expired is an error, because the feed has stalled.
func (s *Service) Poll(ctx context.Context, catalog *importer.Catalog, feed Feed, now func() rail.Instant) error {
	message, err := feed.Fetch(ctx)
	if err != nil {
		s.messages.WithLabelValues(string(failed)).Inc()
		return err
	}
	result, err := s.Apply(ctx, catalog, message, now(), feed.MaxAge)
	if result.Outcome == Expired {
		return fmt.Errorf("the feed's message is from %s, which is longer ago than --realtime-max-age", result.Time.Time().Format(time.RFC3339))
	}
	return err
}

func (s *Service) apply(ctx context.Context, catalog *importer.Catalog, message []byte, now rail.Instant, maxAge time.Duration) (Result, error) {
	reading, err := Read(catalog, message, now)
	if err != nil {
		return Result{}, err
	}
	// A publisher whose clock is ahead does not make its messages last longer.
	result := Result{Reading: reading, Outcome: Expired, Expires: min(reading.Time, now).Add(maxAge)}
	if result.Expires <= now {
		return result, nil
	}
	first := s.cluster.First()
	err = first.WithLock(ctx, messageLock, func() error {
		// A stored message that is far ahead of the clock is from a rehearsal with a later --now.
		noted, err := first.Pool.Exec(ctx, `
			UPDATE seatgrid.realtime SET message_time = $1, expires = $2
			WHERE message_time <= $1 OR expires <= $3 OR message_time > $4`, reading.Time, result.Expires, now, now.Add(maxLead))
		if err != nil {
			return first.Wrap(err)
		}
		if noted.RowsAffected() == 0 {
			result.Outcome = Superseded
			return nil
		}
		result.Outcome = Applied
		return s.store(ctx, catalog, result)
	})
	return result, err
}

func (s *Service) store(ctx context.Context, catalog *importer.Catalog, result Result) error {
	updates := make([]control.FeedUpdate, 0, len(result.Reports))
	for run, report := range result.Reports {
		if !report.IsZero() {
			report.Expires = result.Expires
		}
		trip, _ := catalog.Timetable.Run(run)
		updates = append(updates, control.FeedUpdate{Run: run, Source: trip.Source, Feed: report})
	}
	if result.Complete {
		omitted, err := s.omittedRuns(ctx, result.Reading)
		if err != nil {
			return err
		}
		updates = append(updates, omitted...)
	}
	_, err := control.WriteFeed(ctx, s.cluster, updates)
	return err
}

// omittedRuns returns an update that clears each run which has a report from an earlier message, and none in this one.
func (s *Service) omittedRuns(ctx context.Context, reading *Reading) (updates []control.FeedUpdate, err error) {
	for _, db := range s.cluster.Sources {
		rows, _ := db.Pool.Query(ctx, `SELECT id FROM seatgrid.runs WHERE feed_expires IS NOT NULL`)
		reported, err := pgx.CollectRows(rows, pgx.RowTo[rail.RunID])
		if err != nil {
			return nil, db.Wrap(err)
		}
		for _, run := range reported {
			if _, named := reading.Reports[run]; !named {
				updates = append(updates, control.FeedUpdate{Run: run, Source: db.Number})
			}
		}
	}
	return updates, nil
}
