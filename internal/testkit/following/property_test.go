package following

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

func setting(t *testing.T, name, otherwise string) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), otherwise))
	require.NoError(t, err, name)
	return n
}

func TestCountsEqualTheirTablesStraightAfterEachCommit(t *testing.T) {
	seed, steps := uint64(setting(t, "SEATGRID_FOLLOW_SEED", "1")), setting(t, "SEATGRID_FOLLOW_STEPS", "40")
	forBothShapes(t, func(t *testing.T, server *postgres.Server, shape legacy.Shape) {
		r := newRailway(t, server, shape, testcluster.Options{})
		require.NoError(t, r.app.Fill(t.Context(), 60, seed))
		r.follow(3)

		seller := r.app.Seller(seed)
		sellAndCompare := func() {
			for step := range steps {
				change, err := seller.Step(t.Context())
				require.NoError(t, err)
				for _, ride := range change.Rides {
					after := fmt.Sprintf("seed %d, step %d: %s of %s in %s", seed, step, change.Kind, change.Key, change.Database.Name)
					r.requireCount(r.Nodes[step%len(r.Nodes)].URL, ride, after)
				}
			}
		}
		began := time.Now()
		sellAndCompare()
		t.Logf("%d steps took %s", steps, time.Since(began))

		// Now a seat's refund in one database races with its resale in the other.
		_, err := legacy.Run(t.Context(), legacy.Load{Changes: int64(4 * steps)}, r.app.Sellers(4, seed)...)
		require.NoError(t, err)
		r.requireEveryCount("four sellers at once")
		assert.JSONEq(t, "[]", r.mustRun("follow", "problems", "--json"))
		r.RequireVerified(t)

		// A seat that was sold twice stays taken until both its tickets have ended.
		seller.DoubleSales = true
		sellAndCompare()
		r.requireEveryCount("double sales")
	})
}
