package follow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatgrid/seatgrid/cdc/follow/mapping"
	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/upstream"
	"github.com/seatgrid/seatgrid/internal/followed"
	"github.com/seatgrid/seatgrid/internal/pace"
)

const (
	// confirmations is how often a ticket must differ before it is reported. One pass could be misled by a ticket
	// that changed and changed back.
	confirmations = 2
	verifyPoll    = 20 * time.Millisecond
	// stalledAfter is how long verify waits for a follower that reports a fault, or for there to be a follower.
	stalledAfter = 10 * time.Second
)

// Difference is a ticket that seatgrid holds otherwise than the railway's database does.
type Difference struct {
	Database string
	// Row is what seatgrid should hold.
	Row mirror.Row
	// Held is false if seatgrid has nothing for the ticket.
	Held bool
}

func (d Difference) String() string {
	what := "differs from its row there"
	if !d.Held {
		what = "is missing from seatgrid"
	} else if d.Row.Kind == mirror.Gone {
		what = "is in seatgrid, but no longer in that database"
	}
	return fmt.Sprintf("ticket %s of database %s (entry %s) %s", d.Row.Ticket, d.Database, d.Row.Part, what)
}

// Verify compares the sources with the railway's tables, in the databases that only accepts. With repair it has
// their followers mend what differs. It may run on any node, and while the railway sells.
func (s *Service) Verify(ctx context.Context, only func(database string) bool, repair bool) ([]Difference, error) {
	_, m, err := s.storedMapping(ctx, 0)
	if err != nil || m == nil {
		return nil, err
	}
	var differences []Difference
	for _, database := range m.Databases {
		if !only(database.Name) {
			continue
		}
		found, err := s.verifyDatabase(ctx, m, database, repair)
		differences = append(differences, found...)
		if err != nil {
			return differences, fmt.Errorf("followed database %s: %w", database.Name, mapping.SafeError(err))
		}
	}
	return differences, nil
}

// verifier checks one database.
type verifier struct {
	conn   *upstream.Conn
	mirror mirror.Mirror
	plan   *plan
	placer *placer
}

func (s *Service) verifyDatabase(ctx context.Context, m *mapping.Mapping, database mapping.Database, repair bool) ([]Difference, error) {
	v := &verifier{mirror: mirror.Mirror{Cluster: s.config.Cluster, Database: database.Name}}
	var err error
	v.conn, err = upstream.Database{Database: database, Application: "seatgrid verify"}.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer v.conn.Hangup()
	v.plan, err = s.newPlan(ctx, v.conn, m)
	if err != nil {
		return nil, err
	}
	if err := s.config.RefreshCatalog(ctx); err != nil {
		return nil, err
	}
	v.placer, err = s.newPlacer(ctx, m)
	if err != nil {
		return nil, err
	}
	differences, err := v.compare(ctx)
	if err != nil || !repair || len(differences) == 0 {
		return differences, err
	}
	rescan, err := v.mirror.AskRescan(ctx)
	if err != nil {
		return differences, err
	}
	return differences, v.await(ctx, func(stored mirror.Stored) bool { return stored.RescansDone >= rescan })
}

func (v *verifier) compare(ctx context.Context) (differences []Difference, err error) {
	if err := v.awaitFollower(ctx); err != nil {
		return nil, err
	}
	suspects, err := (&scan{conn: v.conn, mirror: v.mirror, plan: v.plan, placer: v.placer, progress: &scanProgress{}}).run(ctx)
	if err != nil {
		return nil, err
	}
	for range confirmations {
		differences = nil
		for some := range slices.Chunk(suspects, upstream.MaxChanges) {
			confirmed, err := v.confirm(ctx, some)
			if err != nil {
				return nil, err
			}
			differences = append(differences, confirmed...)
		}
		suspects = nil
		for _, d := range differences {
			suspects = append(suspects, d.Row.Key)
		}
	}
	return differences, nil
}

// confirm keeps the suspects that differ although they stood still in the railway's database while the follower caught up.
func (v *verifier) confirm(ctx context.Context, suspects []mirror.Key) (differences []Difference, err error) {
	before, err := v.readTheirs(ctx, suspects)
	if err != nil {
		return nil, err
	}
	if err := v.awaitFollower(ctx); err != nil {
		return nil, err
	}
	ours, err := v.readOurs(ctx, suspects)
	if err != nil {
		return nil, err
	}
	after, err := v.readTheirs(ctx, suspects)
	if err != nil {
		return nil, err
	}
	sources := len(v.mirror.Cluster.Sources)
	for _, row := range before.rows {
		i, known := after.index[row.Key]
		digest := row.Digest(sources)
		if known && after.rows[i].Digest(sources) == digest && ours[row.Key] != digest {
			differences = append(differences, Difference{Database: v.mirror.Database, Row: row, Held: ours[row.Key] != 0})
		}
	}
	return differences, nil
}

func (v *verifier) readTheirs(ctx context.Context, keys []mirror.Key) (*rowReader, error) {
	reader := newRowReader(v.conn, v.plan, v.placer, len(keys))
	reader.want(keys...)
	return reader, reader.readWanted(ctx)
}

func (v *verifier) readOurs(ctx context.Context, keys []mirror.Key) (map[mirror.Key]mirror.Digest, error) {
	byPart := map[string][]string{}
	for _, key := range keys {
		byPart[key.Part] = append(byPart[key.Part], key.Ticket)
	}
	digests := map[mirror.Key]mirror.Digest{}
	for part, tickets := range byPart {
		err := v.mirror.Digests(ctx, part, tickets, func(ticket string, share mirror.Digest) {
			digests[mirror.Key{Part: part, Ticket: ticket}] += share
		})
		if err != nil {
			return nil, err
		}
	}
	return digests, nil
}

// awaitFollower returns once the mirror has every commit so far, under the verifier's own plan and edition.
func (v *verifier) awaitFollower(ctx context.Context) error {
	marks, err := commitMarks(ctx, v.mirror.Cluster)
	if err != nil {
		return err
	}
	if err := followed.NewStore(v.mirror.Cluster).Wake(ctx); err != nil {
		return err
	}
	return v.await(ctx, func(stored mirror.Stored) bool {
		for source, mark := range marks {
			if !stored.Marks[source].Covers(mark) {
				return false
			}
		}
		return stored.Lineage == v.plan.lineage && stored.Tried == v.placer.edition() && stored.Scanned == v.placer.catalog.Version
	})
}

// await waits for as long as the follower is reading its way through a load, and otherwise for stalledAfter.
func (v *verifier) await(ctx context.Context, reached func(mirror.Stored) bool) error {
	var rowsRead int64
	for advanced := time.Now(); time.Since(advanced) < stalledAfter; {
		stored, err := v.mirror.Stored(ctx)
		if err != nil || reached(stored) {
			return err
		}
		if stored.RowsRead != rowsRead {
			rowsRead = stored.RowsRead
			advanced = time.Now()
		}
		if !pace.Sleep(ctx, verifyPoll) {
			return context.Cause(ctx)
		}
	}
	return errors.New("its follower has not caught up, or the mapping or timetable changed meanwhile; see `seatgrid status`, and try again")
}
