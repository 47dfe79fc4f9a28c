package follow

import (
	"context"
	"hash/maphash"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/seatgrid/seatgrid/cdc/follow/mirror"
	"github.com/seatgrid/seatgrid/cdc/follow/upstream"
)

// copyRows is how many rows of a first load share a transaction.
const copyRows = 25_000

// scanProgress counts the rows of a scan.
type scanProgress struct{ read, expected atomic.Int64 }

// scan reads every row of a database, one part at a time, and compares it with the mirror.
//
// Both sides may change meanwhile, so a scan only names the tickets that seem to differ. Whoever started it reads
// those again. A ticket that changes after the scan has passed it is in the stream.
type scan struct {
	conn     *upstream.Conn
	mirror   mirror.Mirror
	plan     *plan
	placer   *placer
	progress *scanProgress
	// missing, if set, takes each row that the mirror lacks altogether. That row is then not among the suspects.
	missing func(mirror.Row) error

	suspects []mirror.Key
}

// run returns the suspects. A key may be among them more than once.
func (s *scan) run(ctx context.Context) ([]mirror.Key, error) {
	s.progress.read.Store(0)
	s.progress.expected.Store(0)
	var names []string
	for _, p := range s.plan.parts {
		names = append(names, p.name)
		rows, err := s.conn.Estimate(ctx, p.queries.All)
		if err != nil {
			return nil, err
		}
		s.progress.expected.Add(rows)
	}
	var err error
	s.suspects, err = s.mirror.OutsideParts(ctx, names)
	if err != nil {
		return nil, err
	}
	scanner, err := s.conn.Scanner(ctx)
	if err != nil {
		return nil, err
	}
	defer scanner.Close()
	for _, p := range s.plan.parts {
		if err := s.comparePart(ctx, scanner, p); err != nil {
			return nil, err
		}
	}
	return s.suspects, nil
}

// met replaces a ticket's digest once the query has returned it.
const met = ^mirror.Digest(0)

// comparePart keeps a hash of each ticket's key and one of its content, so it needs about 40 bytes a ticket.
func (s *scan) comparePart(ctx context.Context, scanner *upstream.Scanner, p *part) error {
	seed := maphash.MakeSeed()
	digests := map[uint64]mirror.Digest{}
	err := s.mirror.Digests(ctx, p.name, nil, func(ticket string, share mirror.Digest) {
		digests[maphash.String(seed, ticket)] += share
	})
	if err != nil {
		return err
	}
	unmet := len(digests)
	err = scanner.Scan(ctx, p.queries.All, func(values [][]byte) error {
		s.progress.read.Add(1)
		row := s.placer.place(p, values)
		if row.Kind == mirror.Gone {
			return nil
		}
		hash := maphash.String(seed, row.Ticket)
		stored, known := digests[hash]
		digests[hash] = met
		if !known && s.missing != nil {
			return s.missing(row)
		}
		if known && stored != met {
			unmet--
		}
		if stored != row.Digest(len(s.mirror.Cluster.Sources)) {
			s.suspects = append(s.suspects, row.Key)
		}
		return nil
	})
	if err != nil || unmet == 0 {
		return err
	}
	return s.mirror.Digests(ctx, p.name, nil, func(ticket string, _ mirror.Digest) {
		if digests[maphash.String(seed, ticket)] != met {
			s.suspects = append(s.suspects, mirror.Key{Part: p.name, Ticket: ticket})
		}
	})
}

// runCopying is run for a mirror that nothing answers from yet. It writes the missing rows as it goes, one batch
// while it reads the next.
func (s *scan) runCopying(ctx context.Context, lease *mirror.Lease) (suspects []mirror.Key, err error) {
	batches := make(chan []mirror.Row, 1)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for batch := range batches {
			if err := lease.Copy(ctx, s.placer.catalog.Version, batch); err != nil {
				return err
			}
		}
		return nil
	})
	var batch []mirror.Row
	send := func() error {
		select {
		case batches <- batch:
			batch = make([]mirror.Row, 0, len(batch))
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	s.missing = func(row mirror.Row) error {
		batch = append(batch, row)
		if len(batch) < copyRows {
			return nil
		}
		return send()
	}
	group.Go(func() (err error) {
		defer close(batches)
		suspects, err = s.run(ctx)
		if err != nil || len(batch) == 0 {
			return err
		}
		return send()
	})
	err = group.Wait()
	return suspects, err
}
