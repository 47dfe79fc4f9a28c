// Package writeback delivers gate marks to a railway's own databases, with the statements that the
// mapping gives in write_back.
//
// A gate queues a mark in the transaction that records it. Every node runs a [Sender], which takes due
// marks under a lease, runs each one's statement in a transaction of its own, and records the outcome.
// A ticket's marks are delivered in the order in which they were made. Each is delivered at least once,
// and again if its node dies before it has recorded that, so a statement must be safe to repeat.
package writeback

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/source"
)

const (
	// marksPerLease are taken at once, and must be delivered within deliveryTime. The lease is well
	// beyond that, so that two nodes do not work on one ticket at once.
	marksPerLease = 200
	deliveryTime  = 5 * time.Second
	lease         = 3 * deliveryTime

	// The pause before another attempt doubles from firstPause to longestPause.
	firstPause   = 250 * time.Millisecond
	longestPause = 15 * time.Second
)

// Sender delivers the marks of one cluster.
type Sender struct {
	Store followed.Store
}

// Drain delivers every mark that is due. The databases are served side by side, so one that is down
// does not keep the others from theirs.
func (s Sender) Drain(ctx context.Context, m *mapping.Mapping) error {
	failures := make([]error, len(m.Databases))
	var databases sync.WaitGroup
	for i, database := range m.Databases {
		databases.Go(func() {
			to := destination{database: database, mapping: m}
			defer to.close()
			for _, queue := range s.Store.MarkQueues() {
				failures[i] = errors.Join(failures[i], to.drain(ctx, queue))
			}
		})
	}
	databases.Wait()
	return errors.Join(failures...)
}

// destination is one of the railway's databases. It connects only once it has something to deliver.
type destination struct {
	database mapping.Database
	mapping  *mapping.Mapping
	conn     *pgconn.PgConn
}

// drain goes on until no mark is due, or one has failed.
func (d *destination) drain(ctx context.Context, queue followed.MarkQueue) error {
	for {
		marks, err := queue.Take(ctx, d.database.Name, marksPerLease, lease)
		if err != nil || len(marks) == 0 {
			return err
		}
		deliveries, failure := d.deliverAll(ctx, marks)
		if err := errors.Join(failure, queue.Record(ctx, deliveries)); err != nil {
			return err
		}
	}
}

// deliverAll returns an outcome for each mark, and the last failure.
func (d *destination) deliverAll(ctx context.Context, marks []followed.Mark) (deliveries []followed.Delivery, failure error) {
	ctx, cancel := context.WithTimeout(ctx, deliveryTime)
	defer cancel()
	var unreachable error // spares the database a new connection for every mark
	for _, mark := range marks {
		delivery := followed.Delivery{Mark: mark}
		statement := d.statementFor(mark)
		if statement != "" && unreachable == nil {
			unreachable = d.connect(ctx)
		}
		var err error
		switch {
		case statement == "": // the railway does not want this step
		case unreachable != nil:
			err = unreachable
		default:
			// The key goes as text of no stated type, so Postgres reads it as whatever $1 is compared with.
			_, err = d.conn.ExecParams(ctx, statement, [][]byte{[]byte(mark.Ticket)}, nil, nil, nil).Close()
		}
		if err != nil {
			failure = fmt.Errorf("write_back of %s to database %s: %w", mark.Step, mark.Database, mapping.SafeError(err))
			delivery.Failure = failure.Error()
			delivery.Pause = min(firstPause<<min(mark.Attempts-1, 16), longestPause)
		}
		deliveries = append(deliveries, delivery)
	}
	return deliveries, failure
}

func (d *destination) statementFor(mark followed.Mark) string {
	for i := range d.mapping.Parts {
		if part := &d.mapping.Parts[i]; part.Name == mark.Part {
			return part.WriteBack[mark.Step]
		}
	}
	return ""
}

func (d *destination) connect(ctx context.Context) error {
	if d.conn != nil && !d.conn.IsClosed() {
		return nil
	}
	config, err := d.database.Config()
	if err != nil {
		return err
	}
	config.RuntimeParams["application_name"] = "seatgrid write_back"
	config.RuntimeParams["default_transaction_read_only"] = "off"
	// Giving up well before Postgres looks for a deadlock means that the railway's own transaction is never the victim.
	config.RuntimeParams["lock_timeout"] = "100ms"
	config.RuntimeParams["statement_timeout"] = "2s"
	d.conn, err = pgconn.ConnectConfig(ctx, &config.Config)
	return err
}

func (d *destination) close() {
	if d.conn != nil {
		source.Hangup(d.conn)
	}
}
