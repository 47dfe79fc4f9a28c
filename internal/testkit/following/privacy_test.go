package following

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/demo/legacy"
	"github.com/seatgrid/seatgrid/internal/demo/postgres"
	"github.com/seatgrid/seatgrid/internal/demo/simulate"
	"github.com/seatgrid/seatgrid/internal/node"
	"github.com/seatgrid/seatgrid/internal/state"
	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// mishaps are what may tempt an error message to quote a passenger, for each shape.
var mishaps = map[legacy.Shape]struct {
	// unplaceable gives a ticket a class that no train has.
	unplaceable string
	// breakQuery makes the mapping's query fail with an error that has a document number in it.
	breakQuery string
}{
	legacy.Sharded: {
		unplaceable: `UPDATE app.item_0 SET class_name = 'cargo' WHERE state = 10 AND NOT deleted`,
		breakQuery: `ALTER TABLE app.orders_0 RENAME COLUMN train_no TO train;
			CREATE FUNCTION public.train_no(o app.orders_0) RETURNS text LANGUAGE sql
				RETURN (SELECT (passenger || document)::int::text FROM app.item_0 WHERE order_id = o.id LIMIT 1);
			UPDATE app.item_0 SET price = price + 1`,
	},
	legacy.Partitioned: {
		unplaceable: `UPDATE sales.ticket SET product = 'cargo' WHERE phase = 'I' AND board_at = 0`,
		breakQuery: `CREATE OR REPLACE FUNCTION sales.reveal(secret bytea) RETURNS text LANGUAGE sql STABLE
				RETURN convert_from(sales.decrypt(secret, 'a made-up secret', 'aes'), 'UTF8')::smallint::text;
			UPDATE sales.ticket SET booking = booking + 1`,
	},
}

func TestNoDocumentOrNameLeavesTheirDatabases(t *testing.T) {
	forBothShapes(t, func(t *testing.T, server *postgres.Server, shape legacy.Shape) {
		logName := filepath.Join(t.TempDir(), "log")
		log, err := os.Create(logName)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, log.Close()) })
		r := newRailway(t, server, shape, testcluster.Options{Configure: func(config *node.Config) {
			config.Log = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		}})
		require.NoError(t, r.app.Fill(t.Context(), 150, 1))
		r.follow(1)
		base := r.Nodes[0].URL

		seller := r.app.Seller(1)
		seller.DoubleSales = true
		_, err = legacy.Run(t.Context(), legacy.Load{Changes: 100}, seller)
		require.NoError(t, err)
		found := map[string]string{}
		found["pickup"] = r.collectSomeTicket()

		r.execEverywhere(mishaps[shape].unplaceable)
		testcluster.Await(t, func(t *assert.CollectT) {
			found["problems"], _ = r.command("follow", "problems")
			require.Contains(t, found["problems"], "cargo")
		})
		found["problems as JSON"] = r.mustRun("follow", "problems", "--json")
		found["check"], _ = r.command("follow", "check", r.mappingFile())
		found["verify"], _ = r.command("verify")

		r.execEverywhere(mishaps[shape].breakQuery)
		refusal := testcluster.Call(t, http.MethodGet, r.address(base, r.everyRide()[0]), "", nil)
		require.Equal(t, http.StatusServiceUnavailable, refusal.Status, "%s", refusal.Body)
		found["a refusal"] = string(refusal.Body)
		found["check of a broken query"], err = r.command("follow", "check", r.mappingFile())
		require.Error(t, err)
		found["verify of a broken query"], _ = r.command("verify")
		found["problems of a broken query"], _ = r.command("follow", "problems")
		found["status"], _ = r.command("status")
		for _, path := range []string{"/v1/status", "/metrics"} {
			reply := testcluster.Call(t, http.MethodGet, base+path, r.Keys[state.RoleOps], nil)
			require.Equal(t, http.StatusOK, reply.Status)
			found[path] = string(reply.Body)
		}
		found["tail"] = r.mustRun("cdc", "tail")
		require.Contains(t, found["tail"], "paid")
		found["our tables"] = r.dump()
		r.Close()
		logged, err := os.ReadFile(logName)
		require.NoError(t, err)
		found["the log"] = string(logged)

		for n := range passengers {
			document, name := simulate.Passenger(n)
			for _, secret := range []string{document.Number, name} {
				for where, text := range found {
					leaked := strings.Contains(text, secret) || strings.Contains(text, hex.EncodeToString([]byte(secret)))
					assert.False(t, leaked, "%q is in %s", secret, where)
				}
			}
		}
	})
}

func (r *railway) execEverywhere(sql string) {
	for _, db := range r.app.Databases {
		_, err := db.Pool.Exec(r.t.Context(), sql)
		require.NoError(r.t, err)
	}
}

// collectSomeTicket looks up a passenger and collects a ticket of theirs, so that a document has
// passed through a node. It returns the lookup's reply. That of pickup may name the passenger.
func (r *railway) collectSomeTicket() string {
	type lookup struct {
		Tickets []struct {
			ID     string `json:"id_text"`
			Status string `json:"status"`
		} `json:"tickets"`
	}
	base, key := r.Nodes[0].URL, r.Keys[state.RoleGate]
	for n := range passengers {
		document, _ := simulate.Passenger(n)
		body := map[string]string{"id_type": document.Type, "id_number": document.Number}
		reply := testcluster.Call(r.t, http.MethodPost, base+"/v1/tickets/lookup?consistent=true", key, body)
		for _, ticket := range testcluster.Decode[lookup](r.t, reply, http.StatusOK).Tickets {
			if ticket.Status == "paid" {
				collected := testcluster.Call(r.t, http.MethodPost, base+"/v1/tickets/"+ticket.ID+"/collect", key, body)
				require.Equal(r.t, http.StatusOK, collected.Status, "%s", collected.Body)
				return string(reply.Body)
			}
		}
	}
	require.Fail(r.t, "no passenger has a paid ticket")
	return ""
}

// dump returns every row of every table in the cluster's own databases.
func (r *railway) dump() string {
	ctx := r.t.Context()
	var text bytes.Buffer
	for _, url := range r.URLs {
		conn, err := pgx.Connect(ctx, url)
		require.NoError(r.t, err)
		rows, _ := conn.Query(ctx, `SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r' AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)`)
		tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
		require.NoError(r.t, err)
		require.NotEmpty(r.t, tables)
		for _, table := range tables {
			_, err := conn.PgConn().CopyTo(ctx, &text, fmt.Sprintf(`COPY %s TO STDOUT`, table))
			require.NoError(r.t, err)
		}
		require.NoError(r.t, conn.Close(ctx))
	}
	return text.String()
}
