package upgrade

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func TestUpgradeFromEachRelease(t *testing.T) {
	folders, err := os.ReadDir(releases)
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	binary := testcluster.Binary(t)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			r, _ := emptyRailway(t, binary)
			r.upgrade(r.restore(folder.Name()))
		})
	}
}

// A dump holds no replication slot. This test upgrades the very databases that a release has left, slots and all.
func TestUpgradeInPlace(t *testing.T) {
	r, _ := emptyRailway(t, releaseBinary(t))
	rec := r.tellStory()
	require.NoError(t, r.sql(1, `CREATE TABLE public.before_upgrade AS SELECT max(id) AS checkpoint FROM seatgrid.checkpoints`))
	r.binary = testcluster.Binary(t)
	r.upgrade(rec)
	// From Postgres 18 the upgrade has to alter the publication itself.
	assert.NoError(t, r.sql(1, `DO $$ BEGIN
		ASSERT current_setting('server_version_num')::int >= 180000 OR NOT EXISTS (
			SELECT FROM seatgrid.checkpoints, public.before_upgrade WHERE base AND id > checkpoint), 'the upgrade left a gap in the journal';
	END $$`))
}

// upgrade follows the manual's steps, and checks the outcome against the earlier release's record.
func (r *railway) upgrade(rec record) {
	step := func(name string, check func(*railway)) {
		r.t.Run(name, func(t *testing.T) { check(r.in(t)) })
	}
	r.run("migrate")
	step("history before any node runs", func(r *railway) { r.assertOutputs(rec.Outputs) })

	r.serve()
	step("answers", func(r *railway) { r.assertAnswers(rec.Answers, moving...) })
	step("history", func(r *railway) { r.assertOutputs(rec.Outputs) })
	for _, each := range rec.Replays {
		step("replay of "+each.Name, func(r *railway) { r.replayTo(each.To).assertAnswers(each.Answers) })
	}
	step("the same feed again changes no answer", func(r *railway) {
		r.importFeed("feed2")
		r.assertAnswers(rec.Answers, append([]string{"version"}, moving...)...)
	})
	step("open orders", func(r *railway) { r.finishOrders(rec.Orders) })
	step("gates", (*railway).finishRides)
	step("new sales", (*railway).sellMore)
	step("verify", func(r *railway) { r.run("verify") })
}

func (r *railway) finishOrders(orders map[string]string) {
	r.awaitOrder(orders["lapsing"], "expired", 2)

	assert.Equal(r.t, orders["held"], r.requireOrder(repeatableOrder(), "held").ID, "an Idempotency-Key still names its order")
	r.pay(orders["held"])
	r.awaitOrder(orders["held"], "paid", 1)

	r.pay(orders["held across sources"])
	r.awaitOrder(orders["held across sources"], "paid", 2)

	r.cancel(orders["to be cancelled"])
	r.awaitOrder(orders["to be cancelled"], "cancelled", 2)

	r.moveTicket(r.awaitOrder(orders["sold out"], "paid", 2).Tickets[0], "refund", "sales", "")
	r.awaitOrder(orders["waitlisted"], "held", 1)
	r.pay(orders["waitlisted"])
}

func (r *railway) finishRides() {
	assert.Equal(r.t, "ok", r.gate(paidPassenger, "A", "entry"))
	assert.Equal(r.t, "ok", r.gate(collectedPassenger, "A", "entry"))
	assert.Equal(r.t, "already_used", r.gate(enteredPassenger, "A", "entry"))
	assert.Equal(r.t, "ok", r.gate(enteredPassenger, "C", "exit"))
	assert.Equal(r.t, "already_used", r.gate(exitedPassenger, "C", "exit"))
	assert.Equal(r.t, "no_ticket", r.gate(refundedPassenger, "B", "entry"))
	assert.Equal(r.t, "train_cancelled", r.gate(cancelledRunPassenger, "A", "entry"))
}

func (r *railway) sellMore() {
	r.awaitOrder(r.buy(acrossSources(thirdDay), laterPassenger).ID, "paid", 2)

	// Before the upgrade, a window sold this seat from the first stop to the second.
	const seat, exclusionViolation = 9, "23P01"
	require.NoError(r.t, r.sql(2, windowSale(laterPassenger, "noon", today, seat, 2, 3)))
	var refusal *pgconn.PgError
	require.ErrorAs(r.t, r.sql(2, windowSale(laterPassenger, "noon", today, seat, 1, 2)), &refusal)
	assert.Equal(r.t, exclusionViolation, refusal.Code)
}
