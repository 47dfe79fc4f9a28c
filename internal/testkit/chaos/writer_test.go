package chaos

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/seatgrid/seatgrid/internal/pace"
	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

const (
	writeEvery = 40 * time.Millisecond
	// party is how many tickets a transaction sells or ends together. A reply that showed only some
	// of them would have counts that the run never had, which the checker catches.
	party      = 3
	maxParties = 8
)

// writer changes some runs and passengers, one transaction at a time. Nothing else changes them,
// so it knows every state that they have had.
type writer struct {
	*traffic
	number     int
	pool       *pgxpool.Pool
	random     *rand.Rand
	own        []rail.RunID
	passengers []int
	// stepping is held throughout a step, and by a failover.
	stepping sync.Mutex
	// Each transaction also stores the length of committed in public.writers. From that number the
	// writer learns the outcome of a commit whose reply was lost, and which commits a failover has lost.
	committed     []transaction
	inDoubt, lost int
}

// transaction changes the tickets of one passenger on one run.
type transaction struct {
	run         rail.RunID
	passenger   int
	ended, sold []ticket
}

func (w *writer) run(ctx context.Context) {
	for pace.Sleep(ctx, writeEvery) {
		w.step()
	}
}

// step sells to a party, takes a party's tickets back, or does both.
func (w *writer) step() {
	w.stepping.Lock()
	defer w.stepping.Unlock()
	run := pick(w.random, w.own)
	passenger := pick(w.random, w.passengers)
	live := w.runs[run].live()
	var ended, sold []ticket
	if len(live) >= party*maxParties || len(live) > 0 && w.random.IntN(2) == 0 {
		first := w.random.IntN(len(live)/party) * party
		ended = live[first : first+party]
		passenger = ended[0].passenger
	}
	if ended == nil || w.random.IntN(3) == 0 {
		sold = w.draw(run, passenger)
	}
	if sent, ok := w.commit(ended, sold); ok {
		tx := transaction{run: run, passenger: passenger, ended: ended, sold: sold}
		w.committed = append(w.committed, tx)
		w.record(tx, period{sent, time.Now()})
	}
}

// record adds a transaction that took place within a period to the histories.
func (w *writer) record(tx transaction, within period) {
	w.runs[tx.run].record(tx.ended, tx.sold, within.from, within.to)
	w.people[tx.passenger].record(tx.ended, tx.sold, within.from, within.to)
}

// rollBackTo records that a crash undid all but the first commits. The caller holds w.stepping.
func (w *writer) rollBackTo(surviving int, crash period) {
	for _, tx := range slices.Backward(w.committed[surviving:]) {
		tx.ended, tx.sold = tx.sold, tx.ended
		w.record(tx, crash)
		w.lost++
	}
	w.committed = w.committed[:surviving]
}

func (w *writer) draw(run rail.RunID, passenger int) (sold []ticket) {
	trip, _ := w.Timetable.Run(run)
	last := trip.Consist.Classes[len(trip.Consist.Classes)-1]
	// Long rides, so that most queries see them.
	from := rail.Stop(1 + w.random.IntN(min(2, len(trip.Calls)-1)))
	to := max(from+1, rail.Stop(len(trip.Calls)-w.random.IntN(2)))
	for len(sold) < party {
		seat := rail.Seat(w.random.IntN(int(last.First) + last.Seats))
		if !slices.ContainsFunc(slices.Concat(w.runs[run].live(), sold), func(t ticket) bool { return t.seat == seat }) {
			sold = append(sold, ticket{run: run, seat: seat, from: from, to: to, passenger: passenger})
		}
	}
	return sold
}

// commit fills in the ids of what it sells, and reports whether the transaction took place.
func (w *writer) commit(ended, sold []ticket) (sent time.Time, ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), testcluster.Patience)
	defer cancel()
	tx, err := w.pool.Begin(ctx)
	if err != nil {
		return sent, false
	}
	defer tx.Rollback(ctx) //nolint:errcheck // it has committed, or its connection has gone
	_, err = tx.Exec(ctx, `INSERT INTO public.writers VALUES ($1, $2) ON CONFLICT (number) DO UPDATE SET commits = $2`, w.number, len(w.committed)+1)
	if err == nil {
		_, err = tx.Exec(ctx, pick(w.random, []string{
			`UPDATE seatgrid.tickets SET status = 'refunded' WHERE id = ANY($1)`, `DELETE FROM seatgrid.tickets WHERE id = ANY($1)`,
		}), ids(ended))
	}
	for i := 0; i < len(sold) && err == nil; i++ {
		t := &sold[i]
		sale := testcluster.Sale{Run: t.run, Seat: t.seat, From: t.from, To: t.to, Passenger: t.passenger}
		trip, _ := w.Timetable.Run(t.run)
		arguments := w.TicketArguments(sale)
		arguments[0] = w.tripID(trip.Train)
		err = tx.QueryRow(ctx, testcluster.InsertTicket, arguments...).Scan(&t.id)
	}
	if err != nil {
		return sent, false
	}
	// A crash seldom falls within a commit, so now and then the writer hangs up on one.
	patience := testcluster.Patience
	if w.random.IntN(100) == 0 {
		patience = time.Duration(w.random.IntN(200)) * time.Microsecond
	}
	committing, hangUp := context.WithTimeout(ctx, patience)
	defer hangUp()
	sent = time.Now()
	return sent, tx.Commit(committing) == nil || w.settle(ctx)
}

// settle learns the outcome of a commit. Its upsert waits for the transaction in doubt to end.
func (w *writer) settle(ctx context.Context) (committed bool) {
	w.inDoubt++
	for alive := true; alive; alive = pace.Sleep(ctx, writeEvery) {
		err := w.pool.QueryRow(ctx, `
			INSERT INTO public.writers VALUES ($1, 0) ON CONFLICT (number) DO UPDATE SET number = $1
			RETURNING commits > $2`, w.number, len(w.committed)).Scan(&committed)
		if err == nil {
			return committed
		}
	}
	w.t.Error("a commit stays in doubt")
	return false
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
